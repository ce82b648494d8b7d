const { refused, run, sh, table } = require("../support/git-twins.js");

const BASE = `seq 20 > a; echo b > b; mkdir d; echo c > d/c; echo e > d/e.txt; printf '*.log\\nout/\\n!keep.log\\n' > .gitignore; save first`;
const FORMS = ["status", "status -sb", "status --porcelain=v2 -b"];
const CONFLICTS = `echo 1 > gone; save base; git checkout -qb side; echo side > b; echo side > new; echo 2 > gone; git rm -q d/c; save side
  echo more > more; save more; git checkout -q main; echo main > b; echo main > new; git rm -q gone; echo 2 > d/c; save main`;
const UPSTREAM =
  "git remote add origin ../nowhere; git config branch.main.remote origin; git config branch.main.merge refs/heads/main";
const track = (revision) => `${UPSTREAM}; git update-ref refs/remotes/origin/main ${revision}`;

describe("status of each state", () => {
  const states = {
    clean: "",
    ahead: `${track("HEAD")}; echo 2 > b; save second`,
    behind: `echo 2 > b; save second; ${track("HEAD")}; git reset -q --hard HEAD~`,
    diverged: `echo 2 > b; save second; ${track("HEAD")}; git commit -q --amend -m other`,
    "upstream gone": UPSTREAM,
    "no commits": "git checkout -q --orphan fresh",
    "detached at a tag": "git tag -am v1 v1; git checkout -q v1",
    "detached and moved on": "git checkout -q --detach; echo 2 > b; save second",
    merge: `${CONFLICTS}; git merge side || true`,
    "resolved merge": `${CONFLICTS}; git merge side || git add -A`,
    "cherry-pick": `${CONFLICTS}; git cherry-pick side~ || true`,
    "series of picks": `${CONFLICTS}; git cherry-pick side~ side || git add -A`,
    revert: "echo 2 > b; save two; echo 3 > b; save three; git revert HEAD~ || true",
    rebase: `${CONFLICTS}; git rebase main side || true`,
    "resolved rebase": `${CONFLICTS}; git rebase main side || git add -A`,
    "intent to add": "mv a moved; echo x > x; echo y > y; git add -N moved x y; rm y",
    "index version 4": "git update-index --index-version 4; echo 2 > d/e.txt",
    "flagged files":
      "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 | tee a > b",
    "files and directories swapped": "rm -r b d; mkdir b; echo 1 > b/x; echo 1 > d",
    "changed types": "rm b; ln -s a b; chmod +x a; git add a; rm d/c; ln -s e.txt d/c; git add d",
    submodule: "git init -q sub; (cd sub; echo 1 > f; save f); save sub 2>&1; echo 2 > sub/f; echo > sub/g",
    "no hints": "git config advice.statusHints false; echo 2 > b; echo > x",
  };
  table(
    BASE,
    Object.fromEntries(Object.entries(states).map(([name, script]) => [name, [sh(script), ...FORMS]])),
  );
  table("", { "an empty repository": [...FORMS, { a: "1" }, "status", "status -uno"] });
});

const MESSY = `${BASE}; git mv a 'new name'; echo 2 >> 'new name'; echo 2 > b; git add b; echo 3 > b; rm d/c
  mkdir -p u/v out/deep logs mixed empty d/w; git init -q inner
  touch u/v/x.txt u/y out/deep/z logs/a.log mixed/a.log mixed/keep.log d/w/k d/t.log é 'q"t' top.log`;

table(MESSY, {
  forms: [
    ...FORMS,
    "status -z",
    "status --porcelain=v2 -z",
    "status --porcelain --no-renames",
    "-c core.quotePath=false status -s",
  ],
  "untracked and ignored": ["no", "normal", "all"].flatMap((mode) => [
    `status -u${mode} --ignored`,
    `status -s -u${mode} --ignored=matching`,
  ]),
  "from below": [...FORMS, "status --porcelain", "status -s ."].flatMap((line) => [
    run(line, { cwd: "d" }),
    run(line, { cwd: "u" }),
  ]),
  pathspecs: [
    "u/v",
    "u/v/x.txt",
    "'*.txt'",
    "':!d' ':!u'",
    "':(glob)**/k'",
    "':(icase)B'",
    "d/",
    "b/",
    "nope",
  ].map((spec) => `status -s ${spec}`),
  "ls-files": [
    "",
    "-s",
    "-m -d -t",
    "-o",
    "-o --exclude-standard",
    "-o --directory --exclude-standard",
    "-oi --exclude-standard",
    "-oi --exclude-standard --directory",
    "-o -x '*.txt' u",
    "-ci -x b",
    "-z '*.txt'",
    "--error-unmatch b nope",
  ].map((options) => `ls-files ${options}`),
  "ls-files from below": ["ls-files", "ls-files --full-name", "ls-files .."].map((line) =>
    run(line, { cwd: "d" }),
  ),
  "check-ignore": [
    "check-ignore top.log b out out/deep/z mixed/keep.log",
    "check-ignore -vn top.log b out/deep/z mixed/keep.log",
    "check-ignore b",
    "check-ignore -q top.log",
    run("check-ignore --stdin -zv", { stdin: "a.log\0b\0" }),
    run("check-ignore t.log ../out/", { cwd: "d" }),
  ],
  refusals: [
    refused("status -v", "-v"),
    refused("status ':(attr:x)a'", "attr"),
    refused("status ../..", "outside"),
  ],
});

table(BASE, {
  "stages in ls-files": [
    sh(`${CONFLICTS}; git merge side || true`),
    "ls-files",
    "ls-files -u",
    "ls-files -st",
    "ls-files -m",
  ],
  "a split index": [sh("git update-index --split-index"), refused("add -A", "split index")],
  "a name that is not UTF-8": [
    sh(`git update-index --add --cacheinfo "100644,$(git rev-parse :b),$(printf 'caf\\351')"`),
    refused("commit -m x", "UTF-8"),
  ],
});
