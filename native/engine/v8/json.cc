// A short cut for the commonest values. `js/shared/plain-data.ts` has the rules, and takes all that this declines.
// In JavaScript, each isolate would compile that code anew, and then optimise it.
#include <algorithm>
#include <cmath>

#include "workcell-engine/v8/realm.h"

namespace workcell {
namespace {

constexpr int kMaxDepth = 32;
// Nothing can interrupt the walk, and shared parts can make a small value endless.
constexpr double kMaxCharacters = 2 << 20;
// What a value is counted as, besides its text.
constexpr double kItemCharacters = 8;

v8::Local<v8::Value> prototype_of(v8::Local<v8::Object> object) {
#if V8_MAJOR_VERSION >= 13
  return object->GetPrototypeV2();
#else
  return object->GetPrototype();
#endif
}

// Looks for anything that `JSON.stringify` would change, drop or take too long over.
struct Inspection {
  v8::Local<v8::Context> context;
  v8::Local<v8::Value> object_prototype;
  double room;

  bool passes(v8::Local<v8::Value> value, int depth) {
    room -= kItemCharacters + (value->IsString() ? value.As<v8::String>()->Length() : 0);
    if (room < 0) return false;
    if (value->IsString() || value->IsNull() || value->IsBoolean()) return true;
    if (value->IsNumber()) {
      double number = value.As<v8::Number>()->Value();
      return number == 0 ? !std::signbit(number) : std::isfinite(number);
    }
    if (!value->IsObject() || value->IsProxy() || value->IsFunction() || depth == kMaxDepth) return false;
    v8::HandleScope scope(realm->isolate);
    v8::Local<v8::Value> prototype = prototype_of(value.As<v8::Object>());
    if (value->IsArray()) return prototype->IsArray() && items_pass(value.As<v8::Array>(), depth + 1);
    return prototype == object_prototype && !value->IsBooleanObject() && fields_pass(value.As<v8::Object>(), depth + 1);
  }

  bool items_pass(v8::Local<v8::Array> items, int depth) {
    for (uint32_t index = 0, length = items->Length(); index < length; index++) {
      v8::Local<v8::Value> item;
      if (!items->Get(context, index).ToLocal(&item) || !passes(item, depth)) return false;
    }
    return true;
  }

  bool fields_pass(v8::Local<v8::Object> fields, int depth) {
    v8::Local<v8::Array> keys;
    if (!fields->GetOwnPropertyNames(context).ToLocal(&keys)) return false;
    for (uint32_t index = 0, length = keys->Length(); index < length; index++) {
      v8::Local<v8::Value> key, field;
      if (!keys->Get(context, index).ToLocal(&key) || !passes(key, depth)) return false;
      if (!fields->Get(context, key).ToLocal(&field) || !(field->IsUndefined() || passes(field, depth))) return false;
    }
    return true;
  }
};

}  // namespace

void quick_json(const Arguments& args) {
  if (!args[2]->IsNumber()) return;
  // A getter or a `toJSON` throws instead of running, so declining leaves no trace.
  using Ban = v8::Isolate::DisallowJavascriptExecutionScope;
  Ban ban(realm->isolate, Ban::THROW_ON_FAILURE);
  v8::TryCatch caught(realm->isolate);
  Inspection inspection{context(), args[1], std::min(kMaxCharacters, args[2].As<v8::Number>()->Value())};
  if (inspection.passes(args[0], 0)) answer(args, v8::JSON::Stringify(inspection.context, args[0]));
}

}  // namespace workcell
