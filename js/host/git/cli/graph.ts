// Draws the lines of `log --graph`, a row at a time.

type Row = "padding" | "widening" | "commit" | "merge" | "collapsing";

export class Graph {
  #commit = "";
  #parents: readonly string[] = [];
  /** The commit that each line leads to, above and below the current one. */
  #above: string[] = [];
  #below: string[] = [];
  /** For each character of a row, the line of `#below` that the one there is heading for. */
  #targets: (number | undefined)[] = [];
  #lastTargets: (number | undefined)[] = [];
  #width = 0;
  #column = 0;
  #lastColumn = 0;
  /** By how many lines a merge pushes those on its right. */
  #push = 0;
  #lastPush = 0;
  /** Whether a merge's first parent is on its left. */
  #leansLeft = false;
  #widened = 0;
  #row: Row = "padding";
  #lastRow: Row = "padding";

  /** The text of one commit with the graph beside it. `separator` goes before it. */
  draw(
    commit: string,
    parents: readonly string[],
    text: string,
    separator: string,
    isSeparatorARow: boolean,
  ): string {
    this.#advance(commit, parents);
    let drawn = (isSeparatorARow ? this.padding() : "") + separator;
    while (this.#row === "widening") drawn += `${this.#nextRow()}\n`;
    drawn += this.#nextRow() + text.replace(/\n(?!$)/g, () => `\n${this.#nextRow()}`);
    while (this.#row !== "padding")
      drawn += text.endsWith("\n") ? `${this.#nextRow()}\n` : `\n${this.#nextRow()}`;
    return drawn;
  }

  /** A row in which every line goes straight on. */
  padding(): string {
    if (this.#row !== "commit") return this.#nextRow();
    this.#lastRow = "padding";
    const gap = (oid: string) => (oid === this.#commit ? Math.max(2 * this.#parents.length - 4, 1) : 1);
    return this.#above
      .map((oid) => `|${" ".repeat(gap(oid))}`)
      .join("")
      .padEnd(this.#width);
  }

  get #lines(): string[] {
    return this.#above.includes(this.#commit) ? this.#above : [...this.#above, this.#commit];
  }

  /** How many parents of an octopus merge are joined to it by dashes. */
  get #dashes(): number {
    return Math.max(this.#parents.length - (this.#leansLeft ? 3 : 2), 0);
  }

  get #needsWidening(): boolean {
    return this.#column < this.#above.length - 1 && this.#widened < 2 * this.#dashes;
  }

  #advance(commit: string, parents: readonly string[]): void {
    [this.#commit, this.#parents, this.#above, this.#below, this.#targets] = [
      commit,
      parents,
      this.#below,
      [],
      [],
    ];
    [this.#lastColumn, this.#lastPush, this.#push, this.#width, this.#widened] = [
      this.#column,
      this.#push,
      0,
      0,
      0,
    ];
    for (const [column, oid] of this.#lines.entries()) {
      if (oid !== commit) {
        this.#route(oid, false);
        continue;
      }
      this.#column = column;
      for (const [at, parent] of parents.entries()) this.#route(parent, at === 0 && parents.length > 1);
      if (parents.length === 0) this.#width += 2;
    }
    this.#row = this.#needsWidening ? "widening" : "commit";
  }

  #route(oid: string, startsMerge: boolean): void {
    const target = this.#below.includes(oid) ? this.#below.indexOf(oid) : this.#below.push(oid) - 1;
    if (startsMerge) {
      const distance = this.#column - target;
      this.#leansLeft = distance > 0;
      this.#push = this.#parents.length - (this.#leansLeft ? 2 : 1);
      if (this.#leansLeft) {
        this.#targets[this.#width - Math.max(2 * distance - 3, 1)] = target;
        return;
      }
    } else if (this.#push > 0 && this.#targets[this.#width - 2] === target) {
      this.#push = -1;
      return;
    }
    this.#targets[this.#width] = target;
    this.#width += 2;
  }

  #nextRow(): string {
    const row = this.#row;
    if (row === "padding") return "| ".repeat(this.#below.length).padEnd(this.#width);
    const text = this[row]();
    const isSettled = this.#targets.every((target, at) => target === undefined || target === at >> 1);
    this.#lastRow = row;
    if (row === "widening") this.#row = this.#needsWidening ? row : "commit";
    else if (row === "commit" && this.#parents.length > 1) this.#row = "merge";
    else this.#row = isSettled ? "padding" : "collapsing";
    return text.padEnd(this.#width);
  }

  #wasPushed(column: number): boolean {
    return this.#lastRow === "merge" && this.#lastColumn < column;
  }

  private widening(): string {
    const done = this.#widened++;
    const cells = this.#above.map((_, at) => {
      if (at === this.#column) return `|${" ".repeat(done)} `;
      return at > this.#column && (done > 0 || this.#wasPushed(at)) ? "\\ " : "| ";
    });
    return cells.join("");
  }

  private commit(): string {
    const cells = this.#lines.map((_, at) => {
      if (at === this.#column) return `*${"--".repeat(this.#dashes).replace(/-$/, ".")} `;
      if (at > this.#column && this.#push > 0)
        return this.#push > 1 || (this.#lastPush > 0 && this.#wasPushed(at)) ? "\\ " : "| ";
      const wasSlanting = this.#lastRow === "collapsing" && this.#lastTargets[2 * at + 1] === at;
      return wasSlanting && (this.#targets[2 * at] ?? -1) < at ? "/ " : "| ";
    });
    return cells.join("");
  }

  private merge(): string {
    const firstParent = this.#above.indexOf(this.#parents[0] as string);
    const cells = this.#lines.map((_, at) => {
      if (at > this.#column) return this.#push > 0 ? "\\ " : "| ";
      if (at === this.#column) {
        const start = this.#leansLeft ? "/|" : "|";
        const fan = start + "\\ ".repeat(this.#parents.length - start.length).trimEnd();
        return this.#push < 0 ? fan : `${fan} `;
      }
      if (this.#leansLeft && at === this.#column - 1) return "|";
      return firstParent >= 0 && firstParent < at ? "|_" : "| ";
    });
    return cells.join("");
  }

  /** Moves each line that is out of place to the left. One of them may run along the row. */
  private collapsing(): string {
    const targets: (number | undefined)[] = Array.from(this.#targets, () => undefined);
    let runner: { target: number; from: number } | undefined;
    for (const [at, target] of this.#targets.entries()) {
      if (target === undefined || (2 * target !== at && targets[at - 1] === target)) continue;
      const to = 2 * target === at ? at : targets[at - 1] === undefined ? at - 1 : at - 2;
      targets[to] = target;
      if (to === at || runner) continue;
      runner = { target, from: to };
      for (let between = 2 * target + 3; between < at - 2; between += 2) targets[between] = target;
    }
    this.#lastTargets = [...targets];
    if (targets.at(-1) === undefined) targets.pop();
    this.#targets = targets;
    let isRunning = false;
    const cells = targets.map((target, at) => {
      if (target === undefined || 2 * target === at) return target === undefined ? " " : "|";
      const isFlat = target === runner?.target && at !== runner.from;
      if (isFlat ? at !== 2 * target + 3 : isRunning && at <= (runner?.from ?? 0)) targets[at] = undefined;
      isRunning ||= isFlat;
      return isFlat ? "_" : "/";
    });
    return cells.join("");
  }
}
