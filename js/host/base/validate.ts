/** A short rendering of a value for an error message. It never shows what an object holds. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return "an array";
  return isObject(value) ? "an object" : String(value);
}

/** The error for a `value` of `name` that is not what `expected` describes. */
export function invalid(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, but it is ${describeValue(value)}.`);
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Throws unless `options` is an object with only `known` keys. `owner` says whose options they are. */
export function checkOptionNames(owner: string, options: unknown, known: readonly string[]): void {
  if (!isObject(options)) throw invalid(`The ${owner} options`, "an object", options);
  for (const name of Object.keys(options)) {
    if (known.includes(name)) continue;
    const nearest = nearestName(name, known);
    const hint = nearest ? `Did you mean "${nearest}"?` : `The options are ${known.join(", ")}.`;
    throw new TypeError(`Unknown ${owner} option ${JSON.stringify(name)}. ${hint}`);
  }
}

// The checks below let `undefined` through, since it stands for an option's default.

export function checkType(name: string, value: unknown, type: "string" | "boolean" | "function"): void {
  if (value !== undefined && typeof value !== type) throw invalid(name, `a ${type}`, value);
}

export function checkChoice(name: string, value: unknown, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value as string)) return;
  throw invalid(name, choices.map((choice) => `"${choice}"`).join(" or "), value);
}

export function checkStrings(name: string, value: unknown): void {
  if (value === undefined || (Array.isArray(value) && value.every((item) => typeof item === "string")))
    return;
  throw invalid(name, "an array of strings", value);
}

export function checkInteger(name: string, value: unknown, least: 0 | 1): void {
  if (value === undefined || (Number.isSafeInteger(value) && (value as number) >= least)) return;
  throw invalid(name, least === 1 ? "a positive integer" : "a non-negative integer", value);
}

/** The value of a switch, which is off unless it is given. */
export function flag(name: string, value: unknown): boolean {
  if (value != null && typeof value !== "boolean") throw invalid(name, "a boolean", value);
  return value ?? false;
}

/** Throws unless `path` is a directory below `/`, written the one way that the tree reports it. */
export function checkDirectoryPath(name: string, path: unknown): void {
  const isName = (segment: string) => !["", ".", ".."].includes(segment) && !segment.includes("\0");
  if (typeof path === "string" && path.startsWith("/") && path.slice(1).split("/").every(isName)) return;
  throw invalid(name, 'an absolute path below "/", with no trailing slash, "." or ".."', path);
}

export function nearestName(
  name: string,
  known: readonly string[],
  mostEdits = Math.max(1, Math.floor(name.length / 3)),
): string | undefined {
  const typed = name.toLowerCase();
  let nearest: string | undefined;
  let least = mostEdits + 1;
  for (const candidate of known) {
    const distance = editDistance(typed, candidate.toLowerCase());
    if (distance < least) [nearest, least] = [candidate, distance];
  }
  // A name that only lacks its unit or its qualifier, such as "timeout" for "defaultTimeoutMs".
  return nearest ?? known.find((candidate) => typed.length > 3 && candidate.toLowerCase().includes(typed));
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    let diagonal = line;
    let left = line + 1;
    row = row.map((above, column) => {
      if (column === 0) return left;
      left = Math.min(above + 1, left + 1, diagonal + (from[line] === to[column - 1] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return row[to.length] as number;
}
