// Git's indent heuristic. The weights were fitted to real patches, and have to be git's for hunks to match.

const MAX_INDENT = 200;
const MAX_BLANKS = 20;
const BLANK = -1;

function indentOf(line: string | undefined): number {
  let width = 0;
  for (const character of line ?? "") {
    if (character === " ") width++;
    else if (character === "\t") width += 8 - (width % 8);
    else if (character !== "\r" && character !== "\n") return width;
    if (width >= MAX_INDENT) return MAX_INDENT;
  }
  return BLANK;
}

/** The indent of the first line that has text, going from `from` by `step`, and the blank lines before it. */
function nearestText(lines: readonly string[], from: number, step: number) {
  let blanks = 0;
  for (let at = from; at >= 0 && at < lines.length; at += step) {
    const indent = indentOf(lines[at]);
    if (indent !== BLANK) return { indent, blanks };
    if (++blanks === MAX_BLANKS) return { indent: 0, blanks };
  }
  return { indent: BLANK, blanks };
}

/** How badly a hunk reads when it starts or ends just above line `at`. */
export function splitCost(lines: readonly string[], at: number): { indent: number; penalty: number } {
  const [above, below] = [nearestText(lines, at - 1, -1), nearestText(lines, at + 1, 1)];
  const own = indentOf(lines[at]);
  const indent = own === BLANK ? below.indent : own;
  const blanksBelow = own === BLANK ? below.blanks + 1 : 0;
  const blanks = above.blanks + blanksBelow;
  let penalty = 6 * blanksBelow - 30 * blanks + (at === 0 ? 1 : 0) + (at >= lines.length ? 21 : 0);
  if (indent !== BLANK && above.indent !== BLANK && indent !== above.indent) {
    if (indent > above.indent) penalty += blanks ? 10 : -4;
    else penalty += blanks ? 17 : below.indent > indent ? 24 : 23;
  }
  return { indent, penalty };
}
