// The work that a crash interrupts. Each lane takes numbered steps, one at a time, in a directory of its
// own. `after(n)` is all that the directory holds once step n is done.

/** Differs from step to step in every chunk, and in length. Guests run it too. */
function textOf(step, lines) {
  return Array.from({ length: lines + (step % 7) }, (_, line) => `${step}:${line}`.padEnd(100, ".")).join("");
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const fileOf = (lines) => (n) => (n === 0 ? {} : { file: textOf(n, lines) });

function inPieces(text) {
  const pieces = text.match(/.{1,50000}/g);
  return new ReadableStream({
    pull: (stream) => (pieces.length > 0 ? stream.enqueue(Buffer.from(pieces.shift())) : stream.close()),
  });
}

const moving = {
  step: (fs, at, n) =>
    n === 1 ? fs.writeFile(`${at}/1`, "moved") : fs.rename(`${at}/${n - 1}`, `${at}/${n}`),
  after: (n) => (n === 0 ? {} : { [n]: "moved" }),
};
const small = { step: (fs, at, n) => fs.writeFile(`${at}/file`, textOf(n, 1)), after: fileOf(1) };
const large = { step: (fs, at, n) => fs.writeFile(`${at}/file`, textOf(n, 6000)), after: fileOf(6000) };

const HOST_LANES = {
  small,
  large,
  moving,
  streamed: {
    step: (fs, at, n) => fs.writeFile(`${at}/file`, inPieces(textOf(-n, 6000))),
    after: (n) => fileOf(6000)(-n),
  },
  many: {
    step: (fs, at, n) => fs.writeFile(`${at}/${n}`, textOf(n, 1)),
    after: (n) => Object.fromEntries(upTo(n).map((step) => [step, textOf(step, 1)])),
  },
};

const GUEST_LANES = {
  guestSmall: small,
  guestMoving: moving,
  guestLarge: { step: (fs, at, n) => fs.writeFile(`${at}/file`, textOf(n, 3000)), after: fileOf(3000) },
  guestAppending: {
    step: (fs, at, n) => fs.appendFile(`${at}/file`, textOf(n, 5)),
    after: (n) =>
      n === 0
        ? {}
        : {
            file: upTo(n)
              .map((step) => textOf(step, 5))
              .join(""),
          },
  },
};

/** Two files, of which a torn step would change only one. */
const pairOf = (n) => (n === 0 ? {} : { first: textOf(n, 1), second: textOf(n, 40) });

async function writePair(fs, at, n) {
  for (const [name, text] of Object.entries(pairOf(n))) await fs.writeFile(`${at}/${name}`, text);
}

/** These take the workspace, with a function that runs a module. */
const TREE_LANES = {
  merging: {
    async step({ workspace }, at, n) {
      const fork = await workspace.fork();
      await writePair(fork.fs, at, n);
      await fork.merge();
    },
    after: pairOf,
  },
  committing: {
    step: ({ run }, at, n) =>
      run(
        `import fs from "node:fs";
        export default (files) => { for (const [name, text] of Object.entries(files)) fs.writeFileSync(name, text); }`,
        `commit${n}`,
        pairOf(n),
        { cwd: at, commit: "on-success" },
      ),
    after: pairOf,
  },
  // Goes back and forth between two pairs, which the writer has made checkpoints of.
  restoring: {
    async step({ workspace: { checkpoints }, pairs }, at, n) {
      const replaced = await checkpoints.restore(pairs[n % 2], { paths: [at] });
      await checkpoints.delete(replaced.id);
    },
    after: (n) => pairOf(1 + (n % 2)),
  },
  // Leaves space to be given back while the other lanes write.
  freeing: {
    async step({ workspace }, at, n) {
      const fork = await workspace.fork();
      await fork.fs.writeFile(`${at}/file`, textOf(n + 0.5, 6000));
      await fork.discard();
    },
    after: () => ({}),
  },
};

const LANES = { ...HOST_LANES, ...GUEST_LANES, ...TREE_LANES };

module.exports = { GUEST_LANES, HOST_LANES, LANES, TREE_LANES, textOf, writePair };
