import { pack, transferListOf, unpack } from "../shared/clone.js";
import { requireArguments } from "../shared/interface.js";
import { errors } from "../shared/validate.js";

export function structuredClone<Value>(
  ...args: [value: Value, options?: { transfer?: Iterable<object> }]
): Value {
  requireArguments(args, "value");
  const [value, options] = args;
  if (options !== undefined && typeof options !== "object") {
    throw errors().invalidArgType("options", "Object", options);
  }
  return unpack(pack(value, transferListOf(options?.transfer))).value as Value;
}
