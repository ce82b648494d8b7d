// merge, cherry-pick, revert and stash, judged by stock git.
const { refused, run, sh, table } = require("../support/git-twins.js");

const also = [
  "ORIG_HEAD",
  "MERGE_MODE",
  "SQUASH_MSG",
  "logs/HEAD",
  "logs/refs/heads/main",
  "sequencer/todo",
  "sequencer/head",
];
const logged = (step) => (typeof step === "string" ? run(step, { also }) : step);
const each = (cases) =>
  Object.fromEntries(Object.entries(cases).map(([name, steps]) => [name, steps.map(logged)]));

const START = `mkdir d; seq 20 > a; seq 100 120 > b; seq 200 220 > d/e; seq 300 320 > d/f; printf '\\0x' > bin; save first
edit() { sed -i "$2s/.*/$3/" $1; }`;
const fork = (theirs, ours) =>
  sh(`git checkout -q -b topic; ${theirs}; save theirs; git checkout -q main; ${ours}; save ours`);
const APART = fork("edit a 2 two; echo n > n", "edit a 18 eighteen");
const CLASH = fork("edit a 2 theirs; edit b 2 two", "edit a 2 ours");

describe("merge", () => {
  table(
    START,
    each({
      "fast-forwards": [
        sh("git checkout -q -b topic; git mv b c; edit a 1 one; save theirs; git checkout -q main"),
        { a: "x" },
        "merge topic",
        "checkout a",
        "merge -m unused topic",
        "merge topic",
        "reset -q --hard HEAD~",
        "merge --no-ff topic",
        "reset -q --hard HEAD~",
        "merge --squash topic",
        "commit --no-edit",
      ],
      commits: [
        APART,
        "merge nothing",
        "merge",
        run("merge --ff-only topic"),
        { b: "dirty" },
        "merge --no-edit topic",
        "merge --squash topic",
      ],
      "stops as asked": [
        APART,
        "merge --no-commit --no-ff topic",
        "merge topic",
        "merge --abort",
        "merge --abort",
        "merge --squash topic",
        "reset -q --hard",
        "merge --no-commit -m mine topic",
        "merge --continue",
      ],
      "names what it merges": [
        APART,
        "tag -am Words v1 topic",
        "update-ref refs/remotes/origin/topic topic",
        "checkout -qb work",
        ...["topic", "v1", "origin/topic", "topic~0", "topic^{commit}", "heads/topic"].flatMap((name) => [
          `merge -q ${name}`,
          "reset -q --hard main",
        ]),
        "checkout -q topic",
        "checkout -q --detach main",
        "merge -",
      ],
      "keeps local work": [
        APART,
        { n: "mine" },
        run("merge topic"),
        { n: null, b: "staged" },
        "add b",
        run("merge topic"),
        run("reset -q --hard"),
        { a: "dirty" },
        run("merge topic"),
      ],
      conflicts: [
        CLASH,
        { "d/e": "dirty" },
        "merge topic",
        "merge topic",
        "merge --continue",
        "merge --abort",
        "merge -X theirs topic",
        "reset -q --hard HEAD~",
        "-c merge.conflictStyle=diff3 merge topic",
        { a: "settled\n" },
        "add a",
        "merge --continue",
        "reset -q --hard HEAD~",
        "merge --squash topic",
      ],
      FETCH_HEAD: [fork("echo n > n", "git fetch -q . topic; echo o > o"), "merge FETCH_HEAD"],
      unrelated: [
        sh("git switch -q --orphan topic; echo x > a; echo y > y; save other; git checkout -q main"),
        run("merge topic"),
        "merge --allow-unrelated-histories topic",
      ],
      "several bases": [
        sh(`git checkout -q -b topic; edit a 2 theirs; save t1; git checkout -q main; edit a 2 ours; edit b 1 x; save m1
      git merge -q topic || true; git checkout -q --ours a; save m2; git checkout -q topic; git merge -q main~ || true; git checkout -q --ours a; save t2; git checkout -q main`),
        "-c merge.conflictStyle=diff3 merge topic",
      ],
      refuses: [
        CLASH,
        refused("merge -s ours topic", "ours"),
        refused("merge -X patience topic", "patience"),
        refused("merge topic topic~", "several"),
      ],
    }),
  );

  const SHAPES = {
    "modify/delete": ["git rm -q a; edit b 1 x", "git rm -q b; edit a 1 x"],
    "add/add": ["seq 5 > n; echo s > same; echo m > m; chmod +x m", "seq 2 7 > n; echo s > same; echo m > m"],
    "modes and links": ["chmod +x a; ln -s a l; rm b; ln -s a b", "edit a 1 x; ln -s b l; edit b 1 x"],
    binary: ["printf '\\0y' > bin", "printf '\\0z' > bin"],
    "CRLF and no last line break": ["printf 'x\\r\\ny' > a", "printf 'x\\r\\nz' > a"],
    union: ["edit a 2 theirs", "edit a 2 ours; echo 'a merge=union' > .gitattributes"],
    "rename and edit": ["git mv a c; edit c 1 x; edit b 2 theirs", "edit a 20 y; git mv b z; edit z 2 ours"],
    "rename/delete": ["git mv a c; git mv b z; edit z 1 x", "git rm -q a b"],
    "rename/rename": ["git mv a c; git mv b z; edit z 1 x", "git mv a y; edit y 3 x; git mv b z; edit z 9 y"],
    "rename/add": ["git mv a c", "echo other > c; edit a 1 x"],
    "rename onto the same file": ["git mv a c", "cp a c; edit a 1 x"],
    "two onto one": ["git mv a c", "git mv b c"],
    "file/directory": ["git rm -qr d; echo x > d; mkdir n; echo x > n/x", "edit d/e 1 x; echo n > n"],
    "a file becomes a directory": ["git rm -q a; mkdir a; echo x > a/x", "edit a 1 x"],
    "a renamed directory": ["git mv d moved", "echo n > d/n; git mv a d/a; edit d/e 1 x"],
  };
  const bothWays = ["merge topic", "reset -q --hard ORIG_HEAD", "checkout -q topic", "merge -X ours main"];
  table(
    START,
    each(
      Object.fromEntries(
        Object.entries(SHAPES).map(([name, sides]) => [name, [fork(...sides), ...bothWays]]),
      ),
    ),
  );
});

describe("cherry-pick and revert", () => {
  const SERIES = `${START}; git checkout -q -b topic; edit b 1 x; git commit -qam one --author 'B <b@example.com>'; edit a 2 theirs; save two
    echo n > n; save 'three

Fixes: 1'; git checkout -q main; edit a 2 ours; save ours`;
  table(
    SERIES,
    each({
      picks: [
        "cherry-pick topic~2",
        "cherry-pick -x -s topic",
        "cherry-pick topic",
        "cherry-pick --continue",
        "cherry-pick --skip",
        "cherry-pick --empty=drop topic",
        "cherry-pick nothing",
        "cherry-pick --abort",
      ],
      "without committing": [
        "cherry-pick -n topic topic~2",
        "cherry-pick topic~1",
        "commit -qm both",
        "revert -n HEAD",
        "revert --continue",
      ],
      "a range": [
        "cherry-pick -x ..topic",
        "cherry-pick --continue",
        "cherry-pick topic topic~2",
        { a: "settled" },
        "add a",
        "cherry-pick --continue",
      ],
      "aborts and skips": [
        "cherry-pick main..topic",
        "cherry-pick --abort",
        "cherry-pick main..topic",
        "cherry-pick --skip",
      ],
      "stops at local work": [
        { a: "dirty" },
        "cherry-pick main..topic",
        "switch topic",
        "checkout a",
        "cherry-pick --abort",
      ],
      "goes on after a commit": [
        "cherry-pick topic~1 topic",
        "commit -qam mine",
        "cherry-pick --skip",
        "cherry-pick --continue",
      ],
      "goes on from stock git": [
        sh("! git cherry-pick -x main..topic"),
        "checkout --theirs a",
        "add a",
        "cherry-pick --continue",
      ],
      reverts: [
        "revert --no-edit HEAD",
        "revert HEAD",
        "revert --no-edit HEAD",
        "revert HEAD~1",
        "checkout -q topic",
        "revert main..topic",
        "revert main",
        "revert --abort",
        "revert main",
        "commit -qam mine",
      ],
      merges: [
        "merge -X ours topic",
        "revert HEAD",
        "revert -m 3 HEAD",
        "revert -m 1 HEAD",
        "cherry-pick -m 1 HEAD~",
      ],
      "keeps local work": [
        { b: "dirty" },
        "cherry-pick topic~2",
        "cherry-pick topic",
        "add b",
        "revert HEAD",
      ],
    }),
  );
});

describe("stash", () => {
  const DIRTY = sh(
    "edit a 1 staged; echo n > n; git add a n; edit a 20 more; rm b; mkdir u; echo u > u/u; echo i > i; mkdir .git/info; echo i > .git/info/exclude",
  );
  table(
    START,
    each({
      "and pop": [
        DIRTY,
        "stash",
        "stash",
        "stash list",
        "stash show",
        "stash show -p",
        "stash pop",
        "stash pop",
      ],
      "with the index": [
        DIRTY,
        "stash push -m 'my words'",
        "stash apply --index",
        "stash save two words",
        "stash list",
        "stash drop 1",
        "stash pop -q --index stash@{0}",
      ],
      untracked: [
        DIRTY,
        "stash -u",
        "stash show -u --name-status",
        "stash pop",
        "stash -a",
        "stash apply",
        "stash clear",
        "stash list",
      ],
      paths: [
        DIRTY,
        "stash push a",
        "stash push u",
        "stash push -u -- u b",
        "stash -- n",
        "stash pop",
        "stash pop",
        "stash drop stash@{5}",
        "stash pop",
      ],
      "keeps the index": [DIRTY, "stash -k", "stash --staged", "stash branch work stash@{1}"],
      conflicts: [
        { a: "mine\n" },
        "stash",
        { a: "other\n" },
        "stash pop",
        "commit -qam other",
        "stash pop",
        "stash",
        "stash apply",
        "reset -q --hard",
        "stash drop",
      ],
      "from stock git": [
        sh("edit a 1 x; echo u > u; git stash -qu; git mv a c; save moved"),
        { u: "mine" },
        refused("stash pop", "already exists"),
        { u: null },
        "stash pop",
      ],
    }),
  );
});
