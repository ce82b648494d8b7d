// The language of `--format`, apart from what each placeholder means.

import { columnsOf } from "../repo/text-width.js";

const PLACEHOLDER =
  /%(?:%|([-+ ]?)(x[0-9a-fA-F]{2}|C(?:red|green|blue|reset)|(?:C|w|(?:<|>|><|>>)\|?)?\([^)]*\)|[acgG].|.))/gs;
const PADDING = /^(<|>|><)\((\d{1,4})(?:, *(trunc|ltrunc|mtrunc))?\)$/;
const UNSUPPORTED = /^(?:[w<>|]*\(|C\(always|G|[ac]h$)/;

function padded(value: string, [, side, columns, cut]: RegExpExecArray): string {
  const width = Number(columns);
  const spare = width - columnsOf(value);
  if (spare >= 0) {
    const left = side === "<" ? 0 : side === ">" ? spare : spare >> 1;
    return " ".repeat(left) + value + " ".repeat(spare - left);
  }
  if (!cut) return value;
  const fitting = (characters: string[], room: number) => {
    let used = 0;
    return characters.filter((character) => {
      used += columnsOf(character);
      return used <= room;
    });
  };
  const head = cut === "trunc" ? width - 2 : cut === "ltrunc" ? 0 : (width >> 1) - 1;
  const tail = fitting([...value].reverse(), width - 2 - head).reverse();
  return `${fitting([...value], head).join("")}..${tail.join("")}`;
}

/** Like git, it leaves a placeholder that `lookUp` does not know. Colours are left out, as for any pipe. */
export async function fillPlaceholders(
  format: string,
  lookUp: (name: string) => string | undefined | Promise<string | undefined>,
): Promise<string> {
  let [text, at] = ["", 0];
  let padding: RegExpExecArray | null = null;
  for (const { 0: whole, 1: sign, 2: name = "%", index } of format.matchAll(PLACEHOLDER)) {
    text += format.slice(at, index);
    at = index + whole.length;
    if (PADDING.test(name)) padding = PADDING.exec(name);
    else if (UNSUPPORTED.test(name)) throw new Error(`the placeholder '${whole}' is not supported`);
    else if (name === "%") text += "%";
    else if (!/^C./.test(name)) {
      const byte = /^x../.test(name) ? String.fromCharCode(Number.parseInt(name.slice(1), 16)) : undefined;
      const found = name === "n" ? "\n" : (byte ?? (await lookUp(name)));
      const value = found !== undefined && padding ? padded(found, padding) : found;
      padding = null;
      if (value === "" && sign === "-") text = text.replace(/\n+$/, "");
      if (value && (sign === "+" || sign === " ")) text += sign === "+" ? "\n" : " ";
      text += value ?? whole;
    }
  }
  return text + format.slice(at);
}
