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

module.exports = { GUEST_LANES, HOST_LANES, LANES: { ...HOST_LANES, ...GUEST_LANES }, textOf };
