// Finds functions by the words of their names, descriptions and fields.

import { isObject } from "../../../base/validate.js";
import { partsOf } from "./references.js";
import type { Signature } from "./signature.js";

export interface Searchable {
  readonly module: string;
  readonly name: string;
  readonly signature: Signature | undefined;
}

/** A guest writes the query, and Node's thread reads it. */
const QUERY_LENGTH = 1000;

const WEIGHTS = { name: 4, description: 2, module: 1.5, field: 1 };

const WORD = /[\p{L}\p{M}\p{N}]+/gu;
/** The humps of camelCase, and each character of a script that is written without spaces. */
const PART =
  /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]/gu;
const ACCENT = /[\u0300-\u036f]/g;

export class SearchIndex<Entry extends Searchable> {
  readonly #entries: readonly Entry[];
  /** For each term, the entries that have it, with the weight of the best place where they do. */
  readonly #postings = new Map<string, Map<Entry, number>>();
  readonly #plainNames: Map<Entry, string>;

  constructor(entries: readonly Entry[]) {
    this.#entries = entries;
    this.#plainNames = new Map(entries.map((entry) => [entry, plainName(entry.name)]));
    // Most words come many times, and are taken apart once.
    const byWord = new Map<string, Map<Entry, number>[]>();
    const add = (entry: Entry, text: string, weight: number) => {
      for (const word of wordsOf(text)) {
        let postings = byWord.get(word);
        if (!postings) {
          postings = termsOf(word).map((term) => this.#postingOf(term));
          byWord.set(word, postings);
        }
        for (const posting of postings) posting.set(entry, weight);
      }
    };
    for (const entry of entries) {
      // Lightest first, so that the best weight is the one that stays.
      add(entry, fieldText(entry.signature), WEIGHTS.field);
      add(entry, entry.module.slice("ws:".length), WEIGHTS.module);
      add(entry, entry.signature?.description ?? "", WEIGHTS.description);
      add(entry, entry.name, WEIGHTS.name);
    }
  }

  /** Best first. A blank query matches everything. */
  search(query: string, limit: number): Entry[] {
    const text = query.slice(0, QUERY_LENGTH).trim();
    if (text === "") return this.#entries.slice(0, limit);
    const scores = new Map<Entry, number>();
    for (const term of new Set(wordsOf(text).flatMap(termsOf))) {
      const posting = this.#postings.get(term) ?? new Map<Entry, number>();
      const rarity = Math.log(1 + this.#entries.length / posting.size);
      for (const [entry, weight] of posting) scores.set(entry, (scores.get(entry) ?? 0) + weight * rarity);
    }
    const plain = plainName(text);
    for (const [entry, name] of this.#plainNames) {
      if (entry.name === text) scores.set(entry, Number.MAX_VALUE);
      else if (name === plain && plain !== "") scores.set(entry, Number.MAX_SAFE_INTEGER);
    }
    // Of two names that match alike, the shorter has less that was not asked for.
    const ranked = [...scores].sort((a, b) => b[1] - a[1] || a[0].name.length - b[0].name.length);
    return ranked.slice(0, limit).map(([entry]) => entry);
  }

  #postingOf(term: string): Map<Entry, number> {
    const posting = this.#postings.get(term) ?? new Map<Entry, number>();
    this.#postings.set(term, posting);
    return posting;
  }
}

function fieldText(signature: Signature | undefined): string {
  const texts: string[] = [];
  for (const { properties, description, enum: choices } of partsOf([signature?.input, signature?.output])) {
    if (isObject(properties)) texts.push(Object.keys(properties).join(" "));
    if (typeof description === "string") texts.push(description);
    if (Array.isArray(choices)) texts.push(choices.filter((choice) => typeof choice === "string").join(" "));
  }
  return texts.join(" ");
}

const wordsOf = (text: string): string[] => text.normalize("NFKD").replace(ACCENT, "").match(WORD) ?? [];
const plainName = (text: string) => wordsOf(text).join("").toLowerCase();

/** The whole word counts too, so that "github" finds "GitHub". */
const termsOf = (word: string) => [...new Set([word, ...(word.match(PART) ?? [])])].map(stem);

/** Not a word, but the same for "query" and "queries", "status" and "statuses", "create" and "created". */
function stem(word: string): string {
  return word
    .toLowerCase()
    .replace(/(?<=.[^s])s$/, "")
    .replace(/(?<=...)(ing|ed)$|(?<=..)e$/, "")
    .replace(/(?<=.[^s])s$/, "")
    .replace(/y$/, "i");
}
