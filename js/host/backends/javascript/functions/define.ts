import type { HostCallContext, HostFunction } from "../types.js";
import { type JsonSchema, withSignature } from "./signature.js";

export interface FunctionDefinition<Input = never> {
  description: string;
  input: JsonSchema;
  output?: JsonSchema | undefined;
  readOnly?: boolean | undefined;
  needsApproval?:
    | boolean
    | ((input: Input, context: HostCallContext) => boolean | PromiseLike<boolean>)
    | undefined;
  execute(input: Input, context: HostCallContext): unknown;
}

/** `execute` also gets the guest's further arguments, unchecked. */
export function defineWithArguments<Input>(
  definition: Omit<FunctionDefinition<Input>, "execute">,
  execute: (input: Input, context: HostCallContext, further: unknown[]) => unknown,
): HostFunction {
  const { description, input, output } = definition;
  const call: HostFunction = ([given = {}, ...further], context) => execute(given as Input, context, further);
  return withSignature(call, { description, input, output });
}

export function defineFunction<Input>(definition: FunctionDefinition<Input>): HostFunction {
  return defineWithArguments(definition, (input, context) => definition.execute(input, context));
}
