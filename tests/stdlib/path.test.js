const { matchesNode } = require("../support/differential.js");
const { seededPicker } = require("../support/files.js");

const pick = seededPicker(7);
const pathsOf = (roots, pieces) =>
  Array.from({ length: 300 }, () => {
    return pick(roots) + Array.from({ length: pick([0, 1, 2, 3, 5]) }, () => pick(pieces)).join("");
  });
const PIECES = ["a", "bc", "B", ".x", "d.txt", "/", "/", "/", "/./", "/../", "e..", "//"];
const SAMPLES = {
  // Node takes the last dot of "/.." for an extension in `parse`, though not in `extname`.
  posix: pathsOf(["", "", "/", "//", "./", "../"], PIECES).filter((path) => !/^\/+\.\.\/*$/.test(path)),
  win32: pathsOf(["", "\\a\\", "C:", "C:\\", "d:/", "\\\\host\\share\\", "..\\"], [...PIECES, "\\", "\\"]),
};

/** Pairs each sample with its answer, so that a failure shows the input. */
const overSamples = (flavour, call) =>
  `samples.${flavour}.map((p, i, all) => { const q = all.at(i - 1); return [p, q, path.${flavour}.${call}]; })`;

matchesNode(
  "node:path",
  [
    ...["posix", "win32"].flatMap((flavour) =>
      [
        "normalize(p)",
        "resolve(p, q)",
        "join(p, q)",
        "relative(p, q)",
        "dirname(p)",
        "basename(p)",
        "basename(p, '.txt')",
        "extname(p)",
        "isAbsolute(p)",
        "parse(p)",
        `format(path.${flavour}.parse(p))`,
      ].map((call) => overSamples(flavour, call)),
    ),
    "[path.resolve(), path.resolve('a'), path.join(), path.sep, path.delimiter, path.win32.delimiter]",
    "[path.posix === path, path.win32.posix === path, path.win32.win32 === path.win32]",
    "[path.format({ name: 'a', ext: 'b' }), path.format({ root: '/', base: 'c', ext: '.d' }), path.format({})]",
    "['C:\\\\a', '\\\\\\\\host\\\\share\\\\a', '', 5].map(path.win32.toNamespacedPath)",
    "['*.js', '**/*.js', 'a/{b,c}.js', 'a/[a-c].?s', '!a', 'a/+(b|c).js'].map((glob) => path.matchesGlob('a/b.js', glob))",
    "path.win32.matchesGlob('a\\\\b.js', 'a\\\\*.js')",
    "['//./pipe', '//?/C:/a/../b'].map((p) => [path.win32.normalize(p), path.win32.resolve(p, '../c')])",
    "messageOf(() => path.join('a', 1))",
    "messageOf(() => path.resolve('a', null))",
    "messageOf(() => path.relative({}, 'a'))",
    "messageOf(() => path.format('a very long string that is cut short'))",
    "path.basename('a', 1)",
    "path.parse()",
  ],
  { prelude: `const samples = ${JSON.stringify(SAMPLES)}` },
);
