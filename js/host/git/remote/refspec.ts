import { EXPANSIONS, isRefName, TAGS } from "../repo/refs.js";
import { carry } from "../repo/upstream.js";

export interface Refspec {
  source: string;
  destination: string | undefined;
  force: boolean;
  isPattern: boolean;
  /** `^name` leaves a ref out. */
  excludes: boolean;
}

export const ALL_TAGS = `${TAGS}*:${TAGS}*`;

/** The source of a push may be any revision. */
export function parseRefspec(text: string, direction: "fetch" | "push" = "fetch"): Refspec {
  const body = text.replace(/^[+^]/, "");
  const colon = body.lastIndexOf(":");
  const source = (colon < 0 ? body : body.slice(0, colon)).replace(/^@$/, "HEAD");
  const destination = (colon >= 0 && body.slice(colon + 1)) || undefined;
  const [isPattern, excludes] = [source.includes("*"), text.startsWith("^")];
  const isName = (name: string) => isRefName(name.replace("*", "x"));
  const isValid =
    (source === "" || (direction === "push" && !isPattern) || isName(source)) &&
    (destination === undefined
      ? direction === "push"
        ? colon < 0 && source !== ""
        : excludes || !isPattern
      : !excludes && isName(destination) && destination.includes("*") === isPattern);
  if (!isValid) throw new Error(`invalid refspec '${text}'`);
  return { source, destination, force: text.startsWith("+"), isPattern, excludes };
}

/** The refspecs of a command line, where `tag v1` stands for that tag on both sides. */
export function typedRefspecs(words: readonly string[]): string[] {
  const texts: string[] = [];
  const rest = words.values();
  for (const word of rest) {
    const tag = word === "tag" ? rest.next().value : undefined;
    if (word === "tag" && !tag) throw new Error("you need to specify a tag name");
    texts.push(tag ? `${TAGS}${tag}:${TAGS}${tag}` : word);
  }
  return texts;
}

/** The refs among `known` that a name can mean, the preferred one first. */
export function meaningsAmong(known: ReadonlyMap<string, string>, name: string): string[] {
  return EXPANSIONS.map(([before, after = ""]) => before + name + after).filter((ref) => known.has(ref));
}

/** Where a pattern takes each of `known` that it matches. */
export function expandPattern({ source, destination = source }: Refspec, known: ReadonlyMap<string, string>) {
  return [...known].flatMap(([from, oid]) => {
    const to = carry(from, source, destination);
    return to === undefined ? [] : [{ from, to, oid }];
  });
}

export function isExcluded(specs: readonly Refspec[], ref: string): boolean {
  return specs.some(({ excludes, source }) => excludes && carry(ref, source, source) !== undefined);
}
