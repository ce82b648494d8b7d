const { quiet, refused, run, sh, table } = require("../support/git-twins.js");

const BASE = `seq 20 > a; echo b > b; mkdir d; echo c > d/c; echo e > d/e.txt; printf '*.log\\nout/\\n' > .gitignore; save first
  echo 2 >> a; save second`;
const MERGING = `git checkout -qb side; echo side > b; git rm -q d/c; save side; git checkout -q main; echo main | tee b > d/c; save main
  git merge side || true`;
const EDITS = { a: "edited\n", b: null, "d/new.txt": "new\n", "u/v/x": "x\n", "x.log": "", "out/y": "" };
const logged = (line, options) =>
  run(line, { also: ["ORIG_HEAD", "logs/HEAD", "logs/refs/heads/main"], ...options });
const each = (command, list) => list.map((options) => `${command} ${options}`);

describe("add", () => {
  table(BASE, {
    "dry runs": [
      EDITS,
      ...each("add -n", [
        "",
        "-A",
        "-u",
        ".",
        "-f .",
        "'*.txt'",
        "u ':!u/v'",
        "x.log a",
        "out/y",
        "out",
        "nope",
        "'*.log'",
        "-u u",
        "-Au",
        "b",
      ]),
    ],
    "step by step": [
      EDITS,
      "add -N u",
      run("add -v .", { cwd: "d" }),
      "add x.log a",
      "add -uv",
      "add --chmod=+x a",
      "add -f out",
      { "out/y": "2" },
      "add out/y",
    ],
    "files and directories swapped": [{ b: null, d: null }, { "b/x": "1", d: "1" }, "add b/x", "add d"],
    links: [{ l: { link: "d" } }, "add l/c", "add l"],
    "other repositories": [
      sh("git init -q one; (cd one; echo 1 > f; save f); git init -q two"),
      "add -A",
      "add -v one",
      "add one/f",
    ],
    "a resolved conflict": [sh(MERGING), "add b", { "d/c": null }, "add -u"],
    "core.fileMode": [
      sh(
        "chmod +x a; save x; git config core.fileMode false; chmod -x a; chmod +x b; echo 1 | tee a n; chmod +x n",
      ),
      "status -s",
      "add -A",
    ],
    "a lock": [sh("touch .git/index.lock"), EDITS, "add a"],
  });
});

describe("line endings", () => {
  const files = {
    "lf.txt": "1\n2\n",
    "crlf.txt": "1\r\n2\r\n",
    "mixed.md": "1\r\n2\n",
    "d/bin.txt": "\0\r\n",
    "cr.bat": "1\r2\r\n3\n",
  };
  const trip = [
    files,
    "add -A",
    Object.fromEntries(Object.keys(files).map((name) => [name, null])),
    "restore .",
    "commit -m x",
  ];
  table(BASE, {
    autocrlf: [sh("git config core.autocrlf true"), ...trip],
    input: [sh("git config core.autocrlf input"), ...trip],
    attributes: [
      {
        ".gitattributes": "* text=auto\n*.bat eol=crlf\n[attr]dos text eol=crlf\n*.md dos\n",
        "d/.gitattributes": "*.txt binary\n",
      },
      ...trip,
    ],
    "committed with CRLF": [
      sh("printf '1\\r\\n' > b; save crlf; git config core.autocrlf true"),
      { b: "2\r\n" },
      "add b",
    ],
    safecrlf: [
      sh("git config core.autocrlf input; git config core.safecrlf true"),
      files,
      "add crlf.txt",
      "add lf.txt",
    ],
    filters: [
      sh("git config filter.up.clean 'tr a-z A-Z'"),
      { ".gitattributes": "n filter=up\n", n: "n" },
      refused("add n", "filter 'up'"),
    ],
  });
});

describe("rm and mv", () => {
  table(BASE, {
    rm: each("rm", ["", "nope", "--ignore-unmatch nope", "d", "-n b", "'*.txt'", "-r d", "--cached -q b"]),
    "rm keeps work": [
      { a: "1", b: "1", n: "1" },
      "add b n",
      { n: "2" },
      ...each("rm", ["a", "b", "n", "--cached n", "--cached a b", "-f n"]),
    ],
    "rm of a conflict": [sh(MERGING), "rm d/c b"],
    mv: [
      { "d/u": "1", u: "1" },
      ...each("mv", [
        "a b",
        "u x",
        "nope x",
        "d d/x",
        "a no/x",
        "a no/",
        "a b x",
        "-n d e",
        "-k u a d",
        "-v d e",
        "-f b e/c",
      ]),
      run("mv c ..", { cwd: "e" }),
    ],
  });
});

describe("restore and reset", () => {
  table(BASE, {
    restore: [
      EDITS,
      "add -A",
      { a: "again" },
      ...each("restore", ["", "nope a", "a", "--staged b u", "-s HEAD~ a", "-s HEAD d", "-SW ."]),
    ],
    "restore in a merge": [
      sh(MERGING),
      ...each("restore", ["b", "--ours b", "--theirs b d", "-s HEAD b", "--staged b", "-SW -s side d"]),
    ],
    "flagged files": [
      sh("git update-index --assume-unchanged a; git update-index --skip-worktree b"),
      { a: "lost", b: "kept" },
      "add -A",
      "add b",
      "reset --keep HEAD~",
      "restore a",
      "restore b",
      "reset --hard",
    ],
    paths: [
      EDITS,
      "add -A",
      ...each("reset", ["a", "b", "-- b", "HEAD~ a", "HEAD nope", "--hard a", "nope", "-q '*.txt'"]),
    ],
    modes: [
      EDITS,
      "add d",
      ...each("reset", [
        "--soft HEAD~",
        "ORIG_HEAD",
        "--keep HEAD~",
        "--hard HEAD~",
        "--keep ORIG_HEAD",
        "--merge HEAD~",
        "",
      ]).map((line) => logged(line)),
    ],
    "in a merge": [sh(MERGING), "reset --soft", "reset b", logged("reset")],
    "hard in a merge": [sh(MERGING), logged("reset --hard")],
  });
  table("", {
    "no commits": [
      { a: "1", b: "1" },
      "add .",
      "restore --staged a",
      "reset a",
      "reset",
      "add a",
      "reset --hard",
    ],
  });
});

describe("clean", () => {
  const litter =
    "mkdir -p u/v out/deep logs mixed empty d/w hollow/in; git init -q inner; rm b; mkdir b; touch b/x hollow/a.log x u/v/x u/y out/deep/z logs/a.log mixed/a.log mixed/b d/w/k d/t.log d/n";
  table(`${BASE}; ${litter}`, {
    "dry runs": [
      ...each("clean", [
        "",
        "-n",
        "-nd",
        "-nx",
        "-ndx",
        "-nX",
        "-ndX",
        "-ndff",
        "-n u",
        "-n u/v/x",
        "-nd -e y",

        "-nx '*.log'",
      ]),
      run("clean -nd", { cwd: "d" }),
      run("clean -n", { cwd: "u" }),
    ],
    removal: [...each("clean", ["-f", "-fdX"]), quiet("clean -fd", { cwd: "u" }), "clean -qffdx"],
  });
});

describe("commit", () => {
  const hook =
    "mkdir .git/hooks; printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit";
  table(BASE, {
    content: [
      "commit -m x",
      EDITS,
      "commit -m x",
      "add d",
      "add -N u",
      "commit -m x nope",
      logged("commit -m only a"),
      "commit -m staged",
      "commit -am all",
      "mv d e",
      "commit -m moved",
    ],
    messages: [
      ...each("commit --allow-empty", [
        "",
        "-m ''",
        "-m one -m '' -m '# two  '",
        "-sm x",
        "-sm x -m 'Key: value'",
        "-m x --trailer 'A: b'",
        "--fixup HEAD",
        "-C HEAD~",
        "--cleanup=strip -m x -m '#y'",
        "--allow-empty-message -m ''",
        "-m x -F a",
        "-F nope",
      ]),
      run("commit --allow-empty -F -", { stdin: "\r\ntwo\r\nlines\r\n\r\n\r\nbody" }),
    ],
    "authors and dates": [
      ...each("commit --allow-empty -m x", [
        "--author 'A B. <a@b>'",
        "--amend",
        "--amend --author 'C <c@d>'",
        "--amend --reset-author",
        "--date 2020-02-03T04:05:06+05:30",
        "--date 'Mon, 3 Feb 2020 04:05:06 -0800'",
        "--date '2020-02-03 04:05:06'",
      ]),
      run("commit --allow-empty -m x", {
        env: { GIT_COMMITTER_DATE: "@86400 -0100", GIT_AUTHOR_DATE: "2021-01-01T00:00:00Z" },
      }),
      refused("commit --allow-empty -m x --date yesterday", "yesterday"),
    ],
    amend: [
      { b: "2" },
      logged("commit -a --amend --no-edit"),
      "commit --amend",
      "restore -s HEAD~ -SW .",
      "commit --amend -m empty",
    ],
    "ending a merge": [
      sh(MERGING),
      "commit -m x",
      "commit -m x b",
      "commit --amend",
      logged("commit -a --no-edit"),
    ],
    "ending a merge with its own message": [sh(MERGING), "commit -a"],
    "ending a cherry-pick": [
      sh(`${MERGING}; git merge --abort; git cherry-pick side || true`),
      logged("commit -a"),
    ],
    hooks: [sh(hook), { b: "2" }, refused("commit -am x", "pre-commit"), "commit -nam x"],
    signing: [
      sh("git config commit.gpgSign true"),
      { b: "2" },
      refused("commit -am x", "gpgSign"),
      "commit --no-gpg-sign -am x",
    ],
  });
  table("", { "the first": ["commit -m x", "commit --amend", { a: "1" }, "add a", logged("commit -m x")] });
});
