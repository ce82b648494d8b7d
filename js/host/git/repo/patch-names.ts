// The names in a patch's headers. As in the rest of a patch, each character of these strings is one byte.

const QUOTED = /^"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*)"/;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const TIMESTAMP = /[\t ](\d\d)?\d\d-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?( [-+]\d\d:?\d\d)?$/;

export const isDevNull = (field: string) => /^\/dev\/null\s/.test(field);

function unquoted(field: string): string | undefined {
  return QUOTED.exec(field)?.[1]?.replace(/\\(\d{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );
}

function stripped(name: string, components: number): string | undefined {
  return name.split("/").slice(components).join("/").replace(/\/+/g, "/") || undefined;
}

/** The name after `rename from` and its like, without its first `strip` components. */
export function wholeName(field: string, strip: number): string | undefined {
  return stripped(unquoted(field) ?? (field.split(/[\r\n]/, 1)[0] as string), strip);
}

/** The name after `---` or `+++`, which a tab or a time may follow. */
export function markedName(field: string, strip: number): string | undefined {
  const line = field.split(/[\r\n]/, 1)[0] as string;
  const time = TIMESTAMP.exec(line);
  const name = time ? line.slice(0, time.index).trimEnd() : (line.split("\t", 1)[0] as string);
  return stripped(unquoted(field) ?? name, strip);
}

/** `diff -N` dates a missing file at the start of 1970. */
export function isDatedAtEpoch(field: string): boolean {
  const [, day, time, hours, minutes] =
    /\t(\S+) (\d\d:\d\d:00)(?:\.0+)? ([-+]\d\d):?(\d\d)\n/.exec(field) ?? [];
  return Date.parse(`${day}T${time}${hours}:${minutes}`) === 0;
}

/** The name that both halves of a `diff --git` line give, if they agree. */
export function repeatedName(field: string, strip: number): string | undefined {
  const line = field.replace(/\r?\n$/, "");
  const first = QUOTED.exec(line)?.[0];
  if (first) {
    const name = wholeName(first, strip);
    return name === wholeName(line.slice(first.length + 1), strip) ? name : undefined;
  }
  // Names may hold spaces. Only one split can leave halves that are equally long once they are stripped.
  const slashes = Array.from(line.matchAll(/\//g), (match) => match.index);
  const start = strip === 0 ? 0 : (slashes[strip - 1] ?? line.length) + 1;
  let passed = 0;
  for (let space = line.indexOf(" ", start); space >= 0; space = line.indexOf(" ", space + 1)) {
    while ((slashes[passed] ?? Infinity) < space) passed++;
    const second = (strip === 0 ? space : (slashes[passed + strip - 1] ?? Infinity)) + 1;
    if (line.length - second === space - start && line.endsWith(line.slice(start, space)))
      return line.slice(second);
  }
  return undefined;
}
