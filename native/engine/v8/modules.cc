// Compiling and linking: the guest's ES modules, and the units of workcell's own guest code.
#include "workcell-engine/v8/realm.h"

namespace workcell {
namespace {

using Compiler = v8::ScriptCompiler;

// Shorter text costs less to copy than to share.
constexpr size_t kMinSharedBytes = 4096;

// ASCII text that every isolate reads in place. V8 deletes this when it is done with the string.
class SharedText final : public v8::String::ExternalOneByteStringResource {
 public:
  explicit SharedText(rust::Box<Source> owner) : owner_(std::move(owner)), text_(owner_->code()) {}
  const char* data() const override { return text_.data(); }
  size_t length() const override { return text_.size(); }

 private:
  rust::Box<Source> owner_;
  rust::Str text_;
};

v8::MaybeLocal<v8::String> share_text(const Source& source) {
  return v8::String::NewExternalOneByte(realm->isolate, new SharedText(source.text_alone()));
}

v8::MaybeLocal<v8::String> module_text(const Source& source) {
  rust::Str code = source.code();
  bool is_worth_sharing = code.size() >= kMinSharedBytes && code.size() <= static_cast<size_t>(v8::String::kMaxLength);
  if (is_worth_sharing && is_ascii({code.data(), code.size()})) return share_text(source);
  return from_rust(new_text(code)).As<v8::String>();
}

v8::ScriptOrigin origin_of(v8::Local<v8::String> name, bool is_module) {
#if V8_MAJOR_VERSION >= 12
  return v8::ScriptOrigin(name, 0, 0, false, -1, {}, false, false, is_module);
#else
  return v8::ScriptOrigin(realm->isolate, name, 0, 0, false, -1, {}, false, false, is_module);
#endif
}

// The compiler takes ownership of the result, but not of the bytes.
Compiler::CachedData* cached_data_of(const Source& source) {
  rust::Slice<const uint8_t> cache = source.cache();
  return cache.empty() ? nullptr : new Compiler::CachedData(cache.data(), static_cast<int>(cache.size()));
}

Compiler::CompileOptions options_for(const Source& source) {
  return source.cache().empty() ? Compiler::kNoCompileOptions : Compiler::kConsumeCodeCache;
}

bool needs_cache(const Source& source, const Compiler::Source& compiled) {
  if (source.renews_cache()) return true;
  return source.is_cacheable() && (compiled.GetCachedData() == nullptr || compiled.GetCachedData()->rejected);
}

void register_module(const std::string& name, v8::Local<v8::Module> module) {
  realm->handles->modules[name].Reset(realm->isolate, module);
  realm->handles->module_names_by_hash.emplace(module->GetIdentityHash(), name);
}

v8::MaybeLocal<v8::Module> module_named(const std::string& name) {
  auto found = realm->handles->modules.find(name);
  if (found != realm->handles->modules.end()) return found->second.Get(realm->isolate);
  throw_type_error("A module was used before it was defined");
  return {};
}

std::string name_of_module(v8::Local<v8::Module> module) {
  auto [entry, end] = realm->handles->module_names_by_hash.equal_range(module->GetIdentityHash());
  for (; entry != end; ++entry) {
    if (realm->handles->modules[entry->second] == module) return entry->second;
  }
  return {};
}

v8::MaybeLocal<v8::Module> resolve(v8::Local<v8::Context>, v8::Local<v8::String> specifier,
                                   v8::Local<v8::FixedArray>, v8::Local<v8::Module> referrer) {
  return module_named(std::string(realm->callbacks->resolve(name_of_module(referrer), string_of(specifier))));
}

v8::MaybeLocal<v8::Value> evaluate_nothing(v8::Local<v8::Context> context, v8::Local<v8::Module>) {
  v8::Local<v8::Promise::Resolver> resolver;
  if (!v8::Promise::Resolver::New(context).ToLocal(&resolver)) return {};
  if (resolver->Resolve(context, v8::Undefined(realm->isolate)).IsNothing()) return {};
  return resolver->GetPromise();
}

template <typename Scripts>
void publish(Scripts& scripts, bool are_units) {
  for (auto& [name, script] : scripts) {
    v8::HandleScope scope(realm->isolate);
    std::unique_ptr<Compiler::CachedData> cache(Compiler::CreateCodeCache(script.Get(realm->isolate)));
    if (cache) realm->callbacks->keep_cache(name, are_units, {cache->data, static_cast<size_t>(cache->length)});
  }
  scripts.clear();
}

}  // namespace

v8::MaybeLocal<v8::Value> evaluate_unit(v8::Local<v8::String> name) {
  rust::Box<Source> source = realm->callbacks->source(string_of(name), true);
  if (source->code().empty()) {
    throw_type_error("No such unit");
    return {};
  }
  v8::Local<v8::String> code, resource = v8::String::Concat(realm->isolate, name_of("workcell:"), name);
  if (!share_text(*source).ToLocal(&code)) return {};
  Compiler::Source input(code, origin_of(resource, false), cached_data_of(*source));
  v8::Local<v8::UnboundScript> script;
  if (!Compiler::CompileUnboundScript(realm->isolate, &input, options_for(*source)).ToLocal(&script)) return {};
  if (needs_cache(*source, input)) {
    realm->handles->uncached_units.emplace_back(string_of(name), v8::Global<v8::UnboundScript>(realm->isolate, script));
  }
  return script->BindToCurrentContext()->Run(context());
}

void load_unit(const Arguments& args) {
  if (args[0]->IsString()) answer(args, evaluate_unit(args[0].As<v8::String>()));
}

void compile_module(const Arguments& args) {
  if (!args[0]->IsString()) return;
  std::string name = string_of(args[0]);
  rust::Box<Source> source = realm->callbacks->source(name, false);
  v8::Local<v8::String> code;
  if (!module_text(*source).ToLocal(&code)) return;
  Compiler::Source input(code, origin_of(args[0].As<v8::String>(), true), cached_data_of(*source));
  v8::Local<v8::Module> module;
  if (!Compiler::CompileModule(realm->isolate, &input, options_for(*source)).ToLocal(&module)) return;
  register_module(name, module);
  if (needs_cache(*source, input)) {
    realm->handles->uncached_modules.emplace_back(
        name, v8::Global<v8::UnboundModuleScript>(realm->isolate, module->GetUnboundModuleScript()));
  }

  v8::Local<v8::FixedArray> requests = module->GetModuleRequests();
  std::vector<v8::Local<v8::Value>> imported;
  for (int index = 0; index < requests->Length(); index++) {
#if V8_MAJOR_VERSION >= 14
    v8::Local<v8::Data> request = requests->Get(index);
#else
    v8::Local<v8::Data> request = requests->Get(context(), index);
#endif
    std::string specifier = string_of(request.As<v8::ModuleRequest>()->GetSpecifier());
    imported.push_back(name_of(realm->callbacks->resolve(name, specifier)));
  }
  args.GetReturnValue().Set(v8::Array::New(realm->isolate, imported.data(), imported.size()));
}

void define_module(const Arguments& args) {
  if (!args[0]->IsString() || !args[1]->IsObject()) return;
  v8::Local<v8::Object> exports = args[1].As<v8::Object>();
  v8::Local<v8::Array> keys;
  auto filter = static_cast<v8::PropertyFilter>(v8::ONLY_ENUMERABLE | v8::SKIP_SYMBOLS);
  if (!exports->GetOwnPropertyNames(context(), filter, v8::KeyConversionMode::kConvertToString).ToLocal(&keys)) return;
  std::vector<v8::Local<v8::String>> names;
  for (uint32_t index = 0; index < keys->Length(); index++) {
    v8::Local<v8::Value> key;
    if (!keys->Get(context(), index).ToLocal(&key)) return;
    names.push_back(key.As<v8::String>());
  }
#if V8_MAJOR_VERSION >= 12
  v8::MemorySpan<const v8::Local<v8::String>> listed(names.data(), names.size());
#else
  const auto& listed = names;
#endif
  auto module = v8::Module::CreateSyntheticModule(realm->isolate, args[0].As<v8::String>(), listed, evaluate_nothing);
  if (module->InstantiateModule(context(), resolve).IsNothing()) return;
  for (v8::Local<v8::String> name : names) {
    v8::Local<v8::Value> value;
    if (!exports->Get(context(), name).ToLocal(&value)) return;
    if (module->SetSyntheticModuleExport(realm->isolate, name, value).IsNothing()) return;
  }
  register_module(string_of(args[0]), module);
}

void evaluate_module(const Arguments& args) {
  v8::Local<v8::Module> module;
  if (!module_named(string_of(args[0])).ToLocal(&module)) return;
  if (module->GetStatus() == v8::Module::kUninstantiated && module->InstantiateModule(context(), resolve).IsNothing()) {
    return;
  }
  // V8 ends the process if it is asked to evaluate a module that it is busy with.
  if (module->GetStatus() == v8::Module::kInstantiating || module->GetStatus() == v8::Module::kEvaluating) {
    return throw_type_error("A module was imported while it was being evaluated");
  }
  answer(args, module->Evaluate(context()));
}

void module_namespace(const Arguments& args) {
  v8::Local<v8::Module> module;
  if (!module_named(string_of(args[0])).ToLocal(&module)) return;
  if (module->GetStatus() >= v8::Module::kInstantiated) args.GetReturnValue().Set(module->GetModuleNamespace());
}

void initialize_import_meta(v8::Local<v8::Context>, v8::Local<v8::Module> module, v8::Local<v8::Object> meta) {
  invoke("meta", {meta, name_of(name_of_module(module))}).IsEmpty();
}

void publish_code_caches() {
  publish(realm->handles->uncached_units, true);
  publish(realm->handles->uncached_modules, false);
}

}  // namespace workcell
