// Values on their way out to the application, as JSON text.

import { encode, type Richness, type Rules } from "../../shared/plain-data.js";
import { intrinsic, op } from "./engine.js";
import { keys } from "./primordials.js";
import { settings } from "./settings.js";

const quickJson = intrinsic("quickJson");
const objectPrototype = Object.prototype;

const toBase64 = (bytes: Uint8Array) => op<string>("codec.toBase64", bytes);

export const richness = (): Richness => (settings.profile === "node" ? toBase64 : undefined);

export function encodeResult(value: unknown, rules: Rules): string {
  return within(rules, quickJson(value, objectPrototype, keys, rules.maxLength) ?? encode(value, rules));
}

export function encodeArguments(args: unknown[], rules: Rules): string {
  return within(rules, quickJson(args, objectPrototype, keys, rules.maxLength) ?? encodeEach(args, rules));
}

/** One by one, so that an error names a place within its argument. */
function encodeEach(args: unknown[], rules: Rules): string {
  let text = "";
  for (let index = 0; index < args.length; index++) {
    text = within(rules, text + (index === 0 ? "" : ",") + encode(args[index], rules));
  }
  return `[${text}]`;
}

function within(rules: Rules, text: string): string {
  if (text.length > rules.maxLength) throw rules.tooLong();
  return text;
}
