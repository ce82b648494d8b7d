// What `grep` looks for, so that neither line endings nor Unicode forms hide a match.

import { isAscii } from "../spelling.js";
import { hasForms, inEachForm } from "./forms.js";

export interface Query {
  pattern: string;
  regex: boolean;
  ignoreCase: boolean;
}

const MAX_QUERY_BYTES = 64 * 1024;

/** An escape, a class, a `$`, or a run of anything else. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]?|\$|[^\\[$]+/gs;

export const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const eitherForm = (source: string) => inEachForm(source, (forms) => `(?:${forms.join("|")})`);

export function queryOf(text: string, regex: boolean, ignoreCase: boolean): Query {
  if (Buffer.byteLength(text) > MAX_QUERY_BYTES) {
    throw new RangeError(`query can have at most ${MAX_QUERY_BYTES} bytes.`);
  }
  if (!regex) {
    if (!hasForms(text)) return { pattern: text, regex, ignoreCase };
    return { pattern: eitherForm(escaped(text)), regex: true, ignoreCase };
  }
  if (text.startsWith("(?i)")) return queryOf(text.slice("(?i)".length), regex, true);
  const end = lineEnd(text);
  const pattern = text.replace(TOKEN, (token) => {
    if (token === "$") return end;
    return /^[\\[]/.test(token) ? token : eitherForm(token);
  });
  return { pattern, regex, ignoreCase };
}

/** What stands for `$`, given that the search sees the CR of a CRLF. */
function lineEnd(source: string): string {
  if (/\\(r|x0d|u000d)|\r/i.test(source.replace(/\[\^[^\]]{0,32}\]/g, ""))) return "(?:\\r?$)";
  // `\s+$` must not take the CR for a space. Only then is the lookbehind worth its slower search.
  return /\\[sWD]|\[\^/.test(source) ? "(?:\\r$|(?<!\\r)$)" : "(?:\\r?$)";
}

/** Why a query may have matched nothing, if its form can be the cause. */
export function queryAdvice(text: string, regex: boolean): string | undefined {
  if (text.includes("\n") || (regex && /(?<![\\^])\\n/.test(text))) {
    return "A match cannot span lines. Search for one line, with context.";
  }
  if (!regex) {
    const looksLikeOne = /\\[\w.([{|]|\.[*+]|\||^\^|\$$|\[.{1,32}\][*+{]|\[\w-\w|\(\?/.test(text);
    return looksLikeOne ? "query was taken literally. For a regular expression, set regex: true." : undefined;
  }
  if (/\\[|<>AzZhQ]|\\[pP]\{|\[:\w+:\]|^\/.*\/[a-z]*$/.test(text)) {
    return "The syntax is that of JavaScript's new RegExp(query): no slashes around it, | for alternatives, and no \\p{}, [:alpha:], \\< or \\A.";
  }
  const hasCall = /\w[([]|\$\w/.test(text);
  return hasCall ? "query was taken as a regular expression. For literal text, leave regex out." : undefined;
}

/** Queries that match where `text` would but for the form of the file, each with what to say of that file. */
export function inOtherForms(
  text: string,
  regex: boolean,
): { pattern: string; regex: boolean; reason: string }[] {
  const forms = garbled(text).map(([encoding, pattern]) => ({
    pattern,
    regex: false,
    reason: `has this text in ${encoding}, but only UTF-8 is searched.`,
  }));
  const betweenCrs = text.replace(TOKEN, (token) =>
    /^[\\[]/.test(token) ? token : token.replace("$", "\\r").replace(/\^/g, "(?:^|\\r(?!$))"),
  );
  if (!regex || betweenCrs === text) return forms;
  const reason = "ends its lines with a lone CR, where ^ and $ do not match. Search without them.";
  return [...forms, { pattern: betweenCrs, regex, reason }];
}

/** What literal `text` looks like to the search in files of other encodings. */
function garbled(text: string): [encoding: string, pattern: string][] {
  const forms: [string, string][] = [];
  if (!/\w\w/.test(text)) return forms;
  forms.push(["UTF-16", Buffer.from(text, "utf16le").toString().replace(/\0$/, "")]);
  if (!isAscii(text) && !/[\u0100-\uffff]/.test(text)) {
    forms.push(["Latin-1 or a similar encoding", Buffer.from(text, "latin1").toString()]);
  }
  return forms;
}
