// Prints a commit as `--pretty` asks.

import type { GitCommit, GitPerson } from "../../workspace/clients/git.js";
import type { Moment } from "../repo/identity.js";
import { type Mailmap, readMailmap } from "../repo/mailmap.js";
import { abbreviate, readAs } from "../repo/objects.js";
import { readRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { findInTree } from "../repo/revisions.js";
import { lines, messageRows, splitMessage } from "../repo/text.js";
import { columnsOf } from "../repo/text-width.js";
import { commitAt } from "../repo/walk.js";
import type { Arguments } from "./arguments.js";
import { dateFormatter } from "./date-format.js";
import { readDecorations } from "./decorations.js";
import { fillPlaceholders } from "./placeholders.js";

export const PRETTY_FLAGS = [
  ...["--oneline", "--pretty[=]", "--format=", "--date=", "--relative-date", "--parents"],
  ...["--abbrev-commit", "--no-abbrev-commit", "--decorate[=]", "--no-decorate", "--no-notes"],
  ...["--use-mailmap|--mailmap", "--no-use-mailmap|--no-mailmap", "--no-show-signature"],
];
export const PRETTY_USAGE =
  "[--oneline | --pretty=<format> | --format=<format>] [--date=<style>] [--abbrev-commit] [--decorate[=full]] [--parents]";

const NAMED = ["oneline", "short", "medium", "full", "fuller", "raw"];
const DATE_STYLES: Record<string, string> = {
  D: "rfc",
  r: "relative",
  t: "unix",
  i: "iso",
  I: "iso-strict",
  s: "short",
};

/** What a walk knows about a commit besides. */
export interface Listing {
  commit: GitCommit;
  /** As history simplification left them. */
  parents: readonly string[];
  /** Those that a graph joins it to. */
  drawn: readonly string[];
  /** `<` or `>`, for the side of `A...B` that it is on. */
  side?: string | undefined;
  /** The placeholders that start with `g`, for an entry of a reflog. */
  reflog?: Record<string, string>;
}

function expandTabs(row: string): string {
  const cells = row.split("\t");
  return cells
    .map((cell, at) => (at < cells.length - 1 ? cell + " ".repeat(8 - (columnsOf(cell) % 8)) : cell))
    .join("");
}

export class Pretty {
  /** One of `NAMED`, or `undefined` for a format with placeholders. */
  readonly name: string | undefined;
  readonly template: string | undefined;
  /** Whether a line break ends each commit, or only goes between two. */
  readonly endsEach: boolean;
  readonly #date: (moment: Moment) => string;
  readonly #decorate: string;
  readonly #abbreviates: boolean;
  readonly #isChosen: boolean;
  #decorations: Promise<Map<string, string[]>> | undefined;
  #notes: Promise<string | undefined> | undefined;

  private constructor(
    readonly repo: Repository,
    readonly args: Arguments,
    readonly mailmap: Mailmap,
  ) {
    const { config } = repo;
    const chosen = args.last("--oneline", "--pretty", "--format");
    this.#isChosen = chosen !== undefined;
    let format =
      chosen?.name === "--oneline"
        ? "oneline"
        : ((chosen ? chosen.value : config.get("format.pretty")) ?? "medium");
    if (/^[\w-]+$/.test(format) && !NAMED.includes(format)) format = config.get(`pretty.${format}`) ?? format;
    const isReference = format === "reference";
    if (isReference) format = "%h (%s, %ad)";
    if (NAMED.includes(format)) this.name = format;
    else if (/^t?format:|%|^$/.test(format)) this.template = format.replace(/^t?format:/, "");
    else throw new Error(`invalid --pretty format: ${format}`);
    this.endsEach = this.name ? this.name === "oneline" : !format.startsWith("format:");
    const style = args.has("--relative-date") ? "relative" : args.value("--date");
    this.#date = dateFormatter(style ?? (isReference ? "short" : config.get("log.date")));
    this.#abbreviates =
      args.toggle("abbrev-commit") ?? (args.has("--oneline") || !!config.boolean("log.abbrevCommit"));
    const decorate = args.last("--decorate", "--no-decorate");
    this.#decorate =
      decorate?.name === "--no-decorate"
        ? "no"
        : decorate
          ? (decorate.value ?? "short")
          : (config.get("log.decorate") ?? "no");
    if (!/^(short|full|auto|no|yes|true|false)$/.test(this.#decorate))
      throw new Error(`invalid --decorate option: ${this.#decorate}`);
  }

  static async open(repo: Repository, args: Arguments): Promise<Pretty> {
    return new Pretty(repo, args, await readMailmap(repo));
  }

  /** A person as the named formats show them, and as `--author` sees them. */
  shown(person: GitPerson): GitPerson {
    return (this.args.toggle("mailmap") ?? this.repo.config.boolean("log.mailmap") ?? true)
      ? this.mailmap(person)
      : person;
  }

  /** `from` is the parent that a merge is being compared with. */
  async format(listing: Listing, from?: string): Promise<string> {
    if (this.template !== undefined)
      return fillPlaceholders(this.template, (name) => this.#value(listing, name));
    const title =
      (await this.title(listing, from)) +
      (/short|full|yes|true/.test(this.#decorate) ? await this.#value(listing, "d") : "");
    const { commit } = listing;
    if (this.name === "oneline") return `${title} ${splitMessage(commit.message).subject}`;
    let rows = messageRows(commit.message);
    if (this.name === "short" && rows.includes("")) rows = rows.slice(0, rows.indexOf(""));
    if (this.name !== "short" && this.name !== "raw") rows = rows.map(expandTabs);
    const indented = (all: string[]) => lines(all.map((row) => `    ${row}`));
    const note = this.#isChosen || this.args.has("--no-notes") ? "" : await this.#note(commit.oid);
    const notes = note && `\nNotes:\n${indented(note.replace(/\n$/, "").split("\n"))}`;
    return `commit ${title}\n${await this.#headers(listing)}${rows.length > 0 ? "\n" : ""}${indented(rows)}${notes}`;
  }

  /** The commit's oid, and those of its parents if they were asked for. */
  async title({ commit, parents, side }: Listing, from?: string): Promise<string> {
    const oids = [commit.oid, ...(this.args.has("--parents") ? parents : [])];
    const shown = async (all: string[]) => (this.#abbreviates ? this.#short(all) : all.join(" "));
    const mark = this.args.has("--left-right") ? `${side ?? ">"} ` : "";
    return mark + (await shown(oids)) + (from ? ` (from ${await shown([from])})` : "");
  }

  /** The lines for an author, a committer or a tagger. */
  signature(role: string, person: GitPerson): string {
    const who = `${person.name} <${person.email}>`;
    if (this.name === "fuller") return `${role}:     ${who}\n${role}Date: ${this.#date(person)}\n`;
    return this.name === "oneline"
      ? ""
      : `${role}: ${who}\n${this.name === "medium" ? `Date:   ${this.#date(person)}\n` : ""}`;
  }

  async #headers({ commit, parents }: Listing): Promise<string> {
    if (this.name === "raw")
      return `${(await readAs(this.repo, "commit", commit.oid)).toString().split("\n\n", 1)[0]}\n`;
    const merge = parents.length > 1 ? `Merge: ${await this.#short(parents)}\n` : "";
    const committer = this.name?.startsWith("full")
      ? this.signature("Commit", this.shown(commit.committer))
      : "";
    return merge + this.signature("Author", this.shown(commit.author)) + committer;
  }

  async #short(oids: readonly string[]): Promise<string> {
    const least = this.args.has("--no-abbrev") ? 40 : this.args.integer("--abbrev", 0);
    return (await Promise.all(oids.map((oid) => abbreviate(this.repo, oid, least)))).join(" ");
  }

  async #note(oid: string): Promise<string> {
    const { repo } = this;
    this.#notes ??= readRef(repo, "refs/notes/commits").then(
      async (tip) => tip && (await commitAt(repo, tip)).tree,
    );
    const tree = await this.#notes;
    // Many notes are spread over directories.
    for (const path of tree ? [oid, oid.replace(/../, "$&/"), oid.replace(/(..)(..)/, "$1/$2/")] : []) {
      const entry = await findInTree(repo, tree as string, path);
      if (entry) return (await readAs(repo, "blob", entry.oid)).toString();
    }
    return "";
  }

  async #value({ commit, parents, side, reflog }: Listing, name: string): Promise<string | undefined> {
    if (/^[ac].$/.test(name))
      return this.#personal(name[0] === "a" ? commit.author : commit.committer, name.slice(1));
    if (/^[HTP]$/i.test(name)) {
      const oids = /h/i.test(name) ? [commit.oid] : /t/i.test(name) ? [commit.tree] : parents;
      return /[HTP]/.test(name) ? oids.join(" ") : this.#short(oids);
    }
    switch (name) {
      case "s":
        return splitMessage(commit.message).subject;
      case "f":
        return (messageRows(commit.message)[0] ?? "")
          .replace(/[^\w.]+/g, "-")
          .replace(/\.+/g, ".")
          .replace(/^-|[.-]+$/g, "");
      case "b":
        return splitMessage(commit.message).body;
      case "B":
        return commit.message;
      case "N":
        return this.#note(commit.oid);
      case "m":
        return side ?? ">";
      case "d":
      case "D": {
        this.#decorations ??= readDecorations(this.repo, this.#decorate === "full");
        const names = (await this.#decorations).get(commit.oid)?.join(", ") ?? "";
        return names && name === "d" ? ` (${names})` : names;
      }
      default:
        return /^(e|g[dDsnNeE])$/.test(name) ? (reflog?.[name] ?? "") : undefined;
    }
  }

  #personal(person: GitPerson, letter: string): string | undefined {
    const { name, email } = /[NEL]/.test(letter) ? this.mailmap(person) : person;
    if (/[nel]/i.test(letter))
      return /n/i.test(letter) ? name : /e/i.test(letter) ? email : email.split("@")[0];
    const style = DATE_STYLES[letter];
    return letter === "d" ? this.#date(person) : style && dateFormatter(style)(person);
  }
}
