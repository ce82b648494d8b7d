import { op } from "../core/index.js";
import { encodeLatin1 } from "../shared/utf8.js";
import { domException, errors } from "../shared/validate.js";

function onlyArgument(args: unknown[]): string {
  if (args.length === 0) throw errors().missingArgs("input");
  return `${args[0]}`;
}

export function atob(...args: [data: string]): string {
  return op("codec.atob", onlyArgument(args));
}

export function btoa(...args: [data: string]): string {
  const text = onlyArgument(args);
  if (/[\u0100-\uffff]/.test(text)) {
    throw domException("Invalid character", "InvalidCharacterError");
  }
  return op("codec.toBase64", encodeLatin1(text));
}
