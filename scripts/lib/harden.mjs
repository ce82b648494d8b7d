// Rewrites a unit so that it keeps working after a guest has replaced, added to or frozen built-ins.
//
// The bootstrap saves every function of the objects below. A unit reads `Object.keys` from those, and
// `list.push(x)` becomes `$push(list).push(x)`, where `$push` gives its argument back as long as no
// built-in `push` has been replaced. Only after one has does js/guest/shared/pristine.ts come into it.
import { parse } from "acorn";
import MagicString from "magic-string";

export const PRISTINE = "shared/pristine";

const iteratorOf = (iterable) => `Object.getPrototypeOf(${iterable}[Symbol.iterator]())`;
const CLASSES = "Object Array String Number BigInt Symbol Promise Date ArrayBuffer".split(" ");
const PROTOTYPES = "Function Boolean Error RegExp Map Set WeakMap WeakSet WeakRef DataView".split(" ");
const TYPED_ARRAY = "Object.getPrototypeOf(Uint8Array.prototype)";
const OWNERS = [
  ...CLASSES.flatMap((name) => [name, `${name}.prototype`]),
  ...PROTOTYPES.map((name) => `${name}.prototype`),
  ...["JSON", "Math", "Reflect", TYPED_ARRAY],
  ...["[]", '""', "new Map()", "new Set()"].map(iteratorOf),
];

/** Methods that Node 20 lacks. A build made on one Node must guard them on every other. */
const LATER_METHODS = {
  Array: "fromAsync",
  "ArrayBuffer.prototype": "transfer transferToFixedLength",
  "DataView.prototype": "getFloat16 setFloat16",
  JSON: "isRawJSON rawJSON",
  "Map.prototype": "getOrInsert getOrInsertComputed",
  Math: "f16round",
  Object: "groupBy",
  Promise: "try withResolvers",
  "Set.prototype": "difference intersection isDisjointFrom isSubsetOf isSupersetOf symmetricDifference union",
  "WeakMap.prototype": "getOrInsert getOrInsertComputed",
};

/** `key` is a name, or a well-known symbol as `@@name`. */
const SLOTS = OWNERS.flatMap((path, owner) => {
  const object = new Function(`return ${path}`)();
  const isMethod = (key) => typeof Object.getOwnPropertyDescriptor(object, key).value === "function";
  const keys = Reflect.ownKeys(object).filter((key) => key !== "constructor" && isMethod(key));
  const spelt = keys.map((key) => (typeof key === "string" ? key : key.description.replace("Symbol.", "@@")));
  const all = new Set([...spelt, ...(LATER_METHODS[path]?.split(" ") ?? [])]);
  return [...all].map((key) => ({ path, owner, key }));
}).map((slot, index) => ({ ...slot, index }));

const access = (key) => (key.startsWith("@@") ? `[$Symbol.${key.slice(2)}]` : `.${key}`);
const slotsNamed = (...keys) => SLOTS.filter((slot) => keys.includes(slot.key));
const slotAt = (path, key) => SLOTS.find((slot) => slot.path === path && slot.key === key);

const areIntact = (slots) =>
  slots.map(({ owner, key, index }) => `$owners[${owner}]${access(key)} === $saved[${index}]`).join(" && ");

const ITERATION = slotsNamed("@@iterator", "next");
const MATCHING = slotsNamed("exec", "@@replace", "@@split", "@@match", "@@matchAll", "@@search");
const CHAINING = [slotAt("Promise", "resolve"), ...slotsNamed("then")];

/** Built-ins that call other built-ins, and so must run with all of them put back. */
const INDIRECT = new Map([
  ...["test", "replace", "replaceAll", "split", "match", "matchAll", "search"].map((key) => [key, MATCHING]),
  ...["all", "allSettled", "any", "race"].map((key) => [key, [...CHAINING, ...ITERATION]]),
  ...["catch", "finally"].map((key) => [key, CHAINING]),
  ...["from", "fromEntries"].map((key) => [key, ITERATION]),
]);
const COLLECTIONS = new Set(["Map", "Set", "WeakMap", "WeakSet", "AggregateError"]);

/** Every property descriptor inherits these, once a guest has put them on Object.prototype. */
const DESCRIPTOR_FIELDS = ["get", "set", "value", "writable", "enumerable", "configurable"];
const IS_UNPOLLUTED = `!(${DESCRIPTOR_FIELDS.map((field) => `"${field}" in $Object.prototype`).join(" || ")})`;

/** Assigning to one of these fails while it is inherited from a frozen prototype. */
const INHERITED = new Set(
  [Object, Error, Function]
    .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
    .filter((key) => key !== "length" && key !== "__proto__"),
);

/** Source text for the values of `$owners` and `$saved`, and for the keys that `$saved` goes by. */
export const SNAPSHOT = {
  descriptorFields: JSON.stringify(DESCRIPTOR_FIELDS),
  // As arguments, because V8 fills an array literal far more slowly in code that runs once.
  owners: `((...all) => all)(${OWNERS.join(", ")})`,
  saved: `((...all) => all)(${SLOTS.map(({ owner, key }) => `$owners[${owner}]${access(key)}`).join(", ")})`,
  slots: `[${SLOTS.map(({ owner, key }) => `[${owner}, ${key.startsWith("@@") ? `$Symbol.${key.slice(2)}` : `"${key}"`}]`)}]`,
};

/** `Object.prototype` for that expression, and `undefined` for anything but names and dots. */
function pathOf(node) {
  if (node.type === "Identifier") return node.name;
  const base = node.type === "MemberExpression" && !node.computed ? pathOf(node.object) : undefined;
  return base && `${base}.${node.property.name}`;
}

/** Whether this call of a function of `Object` or `Reflect` reads descriptors that may have a prototype. */
function readsDescriptors(key, args) {
  if (key === "defineProperty") return args[2]?.type !== "ObjectExpression";
  return key === "defineProperties" || (key === "create" && args.length > 1);
}

function hasOptionalLink(node) {
  if (node.type !== "MemberExpression" && node.type !== "CallExpression") return false;
  return node.optional || hasOptionalLink(node.object ?? node.callee);
}

function* children(node) {
  for (const value of Object.values(node)) {
    for (const child of Array.isArray(value) ? value : [value]) {
      if (typeof child?.type === "string") yield child;
    }
  }
}

class Hardener {
  #guards = new Map();
  /** Each `list.push` of a `list.push.apply(list, items)`, which is a method call in all but form. */
  #applied = new Set();

  constructor(text) {
    this.text = new MagicString(text);
  }

  /** The declarations of the guards that the rewritten text uses. */
  get prelude() {
    return [...this.#guards].map(([name, body]) => `const ${name} = ${body};`).join("\n");
  }

  /** `scope` tells whether a `return` here is in an async function and outside any `try`. */
  visit(node, parent, scope) {
    if (this[node.type]?.(node, parent, scope) === "replaced") return;
    let inner = scope;
    if (node.params) inner = { canAwaitReturn: node.async && !node.generator };
    else if (node.type === "TryStatement") inner = { canAwaitReturn: false };
    const moved = node.params ? this.#moveArrayPatterns(node) : [];
    if (node.async && node.expression && node.body.type === "CallExpression")
      this.#wrap(node.body, "await (");
    for (const child of children(node)) if (!moved.includes(child)) this.visit(child, node, inner);
  }

  /** A parameter has no place for a guard, so `([a]) => a` takes its argument apart in its body. */
  #moveArrayPatterns({ params, body, expression, end }) {
    const patterns = params.filter(({ type }) => type === "ArrayPattern");
    if (patterns.length === 0 || params.some(({ type }) => type === "AssignmentPattern")) return [];
    const guard = this.#iterationGuard(false);
    const declarations = patterns.map(({ start, end }, index) => {
      this.text.update(start, end, `$pattern${index}`);
      return `var ${this.text.original.slice(start, end)} = ${guard}($pattern${index});`;
    });
    if (expression) {
      const start = this.text.original.indexOf("=>", params.at(-1).end) + 2;
      this.#wrap({ start, end }, `{${declarations.join("")} return (`, ")}");
    } else this.text.appendLeft(body.start + 1, declarations.join(""));
    return patterns;
  }

  #wrap(node, before, after = ")") {
    const isSequence = node.type === "SequenceExpression";
    this.text.appendRight(node.start, isSequence ? `${before}(` : before);
    this.text.prependLeft(node.end, isSequence ? `)${after}` : after);
  }

  #declareGuard(name, slots, detour) {
    this.#guards.set(name, `(it) => ${areIntact(slots)} ? it : $load("${PRISTINE}").${detour}`);
    return name;
  }

  #guard(node, name, slots, detour) {
    this.#wrap(node, `${this.#declareGuard(name, slots, detour)}(`);
  }

  #iterationGuard(areItemsIterated) {
    const name = areItemsIterated ? "$$iterateEntries" : "$$iterate";
    return this.#declareGuard(name, ITERATION, `iterate(it, ${areItemsIterated})`);
  }

  #guardIteration(node, areItemsIterated = false) {
    this.#wrap(node, `${this.#iterationGuard(areItemsIterated)}(`);
  }

  /** Libraries taken from Node keep copies of these methods, which still look `exec` up on each call. */
  #guardCopy(node) {
    const call = `() => $saved[${slotAt("Reflect", "apply").index}](method, this, args)`;
    const body = `const call = ${call}; return ${areIntact(MATCHING)} ? call() : $load("${PRISTINE}").pristinely(call);`;
    this.#guards.set("$$copy", `(method) => function (...args) { ${body} }`);
    this.#wrap(node, "$$copy(");
  }

  /** The text that opens a bracket around a saved function which is about to be called. */
  #openStaticCall(key, args) {
    if (key === "assign") {
      const retry = `return $load("${PRISTINE}").assign(args);`;
      const call = `$saved[${slotAt("Reflect", "apply").index}](assign, null, args)`;
      this.#guards.set("$$assign", `(assign) => (...args) => { try { return ${call}; } catch { ${retry} } }`);
      return "$$assign(";
    }
    if (!readsDescriptors(key, args)) return "(0, ";
    this.#guards.set("$$describe", `(it) => ${IS_UNPOLLUTED} ? it : $load("${PRISTINE}").pristineForm(it)`);
    return "$$describe(";
  }

  /** Keeps a literal from inheriting the `get` or `value` that a guest may have put on Object.prototype. */
  #dropPrototype(node) {
    if (node?.type !== "ObjectExpression" || node.properties.some(({ key }) => key?.name === "__proto__"))
      return;
    this.text.appendLeft(node.start + 1, "__proto__: null,");
  }

  MemberExpression(node, parent) {
    const isRegExpMethod =
      pathOf(node.object) === "RegExp.prototype" && (node.computed || node.property.name === "test");
    if (isRegExpMethod && parent.arguments?.includes(node)) this.#guardCopy(node);
    const isCallee = parent.type === "CallExpression" && parent.callee === node;
    const isTarget =
      (parent.left === node && parent.type === "AssignmentExpression") || parent.operator === "delete";
    const readsIterator = node.computed && /^Symbol(\.i|I)terator$/.test(pathOf(node.property)) && !isTarget;
    if (readsIterator && node.object.type === "Identifier")
      this.#guard(node.object, "$$iterable", ITERATION, "asIterable(it)");
    if (node.computed || node.object.type === "Super" || node.property.type !== "Identifier")
      return undefined;
    const key = node.property.name;
    const path = pathOf(node.object)?.replace(/^\w+\dArray\.prototype$/, TYPED_ARRAY);
    const slot = slotAt(path, key);
    const needsReceiver =
      isCallee && (path === "Promise" || path?.includes(".prototype") || INDIRECT.has(key));
    if (slot && !isTarget && !needsReceiver) {
      this.text.update(node.start, node.end, `$saved[${slot.index}]`);
      // Called on nothing, as `$saved` must not become the receiver.
      if (isCallee) this.#wrap(node, this.#openStaticCall(key, parent.arguments));
      return "replaced";
    }
    const slots = slotsNamed(key).filter((candidate) => slot || candidate.path.includes("rototype"));
    if (!(isCallee || this.#applied.has(node)) || slots.length === 0) return undefined;
    const detour = `detour(it, "${key}", ${INDIRECT.has(key)})`;
    this.#guard(
      node.object,
      `$$${slot ? "static_" : ""}${key}`,
      [...slots, ...(INDIRECT.get(key) ?? [])],
      detour,
    );
    // The guard's call ends the chain, so what came before can no longer skip this link.
    if (!node.optional && hasOptionalLink(node.object)) this.text.appendLeft(node.property.start - 1, "?");
    return undefined;
  }

  CallExpression({ callee, arguments: [first, , descriptor] }) {
    if (/(defineProperty|defProp)\d*$/.test(pathOf(callee) ?? "")) this.#dropPrototype(descriptor);
    // vendor.mjs puts this around the promises with which a library resolves other promises.
    if (callee.name === "$adoptable") this.#declareGuard(callee.name, slotsNamed("then"), "adoptable(it)");
    const receiver = callee.property?.name === "apply" ? callee.object.object?.name : undefined;
    if (receiver && receiver === first?.name) this.#applied.add(callee.object);
  }

  NewExpression(node) {
    if (node.callee.name === "Proxy") this.#dropPrototype(node.arguments[1]);
    const takesList = node.arguments[0]?.type === "ArrayExpression" && /\dArray$/.test(node.callee.name);
    if (!takesList && (!COLLECTIONS.has(node.callee.name) || node.arguments.length === 0)) return;
    this.#wrap(node.callee, "(");
    this.#guard(node.callee, "$$collection", [...ITERATION, ...slotsNamed("add", "set")], "collection(it)");
  }

  // Before Node 22, the constructor that a subclass gets by default iterates over its arguments.
  ClassBody({ body, start }, parent) {
    if (!parent.superClass || body.some(({ kind }) => kind === "constructor")) return;
    this.text.appendLeft(
      start + 1,
      `constructor(...args) { super(...${this.#iterationGuard(false)}(args)); }`,
    );
  }

  VariableDeclarator({ id, init }) {
    if (init && id.type === "ArrayPattern") this.#guardIteration(init);
    const path = init && id.type === "ObjectPattern" ? pathOf(init) : undefined;
    if (!OWNERS.includes(path)) return;
    const slots = id.properties
      .map(({ key, computed }) => !computed && slotAt(path, key?.name))
      .filter(Boolean);
    this.#wrap(
      init,
      `{${slots.map(({ key, index }) => `${key}: $saved[${index}], `).join("")}__proto__: `,
      "}",
    );
  }

  AssignmentExpression(node) {
    const { left, operator, right } = node;
    if (left.type === "ArrayPattern") this.#guardIteration(right);
    const key = left.property?.type === "Identifier" && !left.computed && left.property.name;
    if (operator !== "=" || !INHERITED.has(key) || left.object.type === "Super") return;
    const retry = `$load("${PRISTINE}").override(it, "${key}", value);`;
    this.#guards.set(
      `$$set_${key}`,
      `(it, value) => { try { it.${key} = value; } catch { ${retry} } return value; }`,
    );
    this.#wrap(node, `$$set_${key}(`);
    this.text.update(left.property.start - 1, this.text.original.indexOf("=", left.end) + 1, ",");
  }

  ForOfStatement(node) {
    if (!node.await) this.#guardIteration(node.right, node.left.declarations?.[0].id.type === "ArrayPattern");
  }

  SpreadElement({ argument }, parent) {
    if (parent.type !== "ObjectExpression") this.#guardIteration(argument);
  }

  // Returning a promise from an async function calls its `then`. Awaiting it does not.
  ReturnStatement({ argument }, _, scope) {
    if (scope.canAwaitReturn && argument?.type === "CallExpression") this.#wrap(argument, "await (");
  }
}

/** Gives the text of a bundled module, rewritten, and the declarations that must come before it. */
export function harden(moduleText) {
  const hardener = new Hardener(moduleText);
  hardener.visit(parse(moduleText, { ecmaVersion: "latest", sourceType: "module" }), undefined, {});
  return { prelude: hardener.prelude, text: hardener.text.toString() };
}

/** Runs a library's statements with the built-ins put back, since it may make its own copy of them. */
export function whilePristine(statements) {
  return `const $make = () => {${statements}}; return ${IS_UNPOLLUTED} && ${areIntact(SLOTS)} ? $make() : $load("${PRISTINE}").pristinely($make);`;
}
