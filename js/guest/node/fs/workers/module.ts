import promises from "./promises.js";

// `util.promisify(fs.readFile)` then gives the function itself, which already returns a promise.
const promisified = Symbol.for("nodejs.util.promisify.custom");
for (const member of Object.values(promises)) {
  if (typeof member === "function") Object.defineProperty(member, promisified, { value: member });
}

export default { __proto__: Object.getPrototypeOf(promises) as object, ...promises, promises };
