const fs = require("node:fs");
const { readWorkspace, writeDisk } = require("../support/git-state.js");
const { openTwins, refused, run, sh, table } = require("../support/git-twins.js");

const BASE = `
  seq 1 20 > a; save first; git branch behind
  git checkout -qb clean; echo x > x; save one; sed -i 's/^18$/x/' a
  git commit -qam two --author "O'Other <o@example.test>" --date 2020-01-01T00:00:00-0330
  git commit -q --allow-empty -m empty
  git checkout -qb clash main; echo y > y; save before; sed -i 's/^3$/drei/' a
  git commit -qam clash -m body --author "O'Other <o@example.test>"; echo z > z; save after
  git checkout -q main; sed -i 's/^3$/three/' a; save upstream; git checkout -q clash`;

const logged = (line) => run(line, { also: ["ORIG_HEAD", "logs/HEAD", "logs/refs/heads/clash"] });
const RESOLVED = [{ a: "resolved\n" }, "add a"];

table(BASE, {
  "another branch": [
    logged("rebase main clean"),
    logged("rebase main"),
    "rebase main clean",
    "rebase -q main",
  ],
  "a fast-forward": [logged("rebase main behind")],
  "a detached HEAD": [logged("rebase main clean~1"), "rebase main"],
  "onto another commit": [logged("rebase --onto clean HEAD~1"), logged("rebase --onto behind HEAD~2")],
  "a conflict that is resolved": [
    logged("rebase main"),
    "rebase main",
    "rebase --continue",
    ...RESOLVED,
    logged("rebase --continue"),
    "rebase --continue",
  ],
  "a conflict that is resolved to nothing": [
    "rebase main",
    "checkout HEAD -- a",
    logged("rebase --continue"),
  ],
  "a conflict that is committed by hand": [
    "rebase main",
    ...RESOLVED,
    "commit -qm mine",
    "rebase --continue",
  ],
  skipping: ["rebase main", logged("rebase --skip")],
  aborting: ["rebase main", logged("rebase --abort"), "rebase --abort"],
  "one that stock git began": [sh("git rebase main || true"), ...RESOLVED, logged("rebase --continue")],
  "commits that the upstream has": [
    sh("git checkout -q main; git cherry-pick clean~1; sed -i 's/^x$/y/' a; echo x > x; save both"),
    logged("rebase main clean"),
  ],
  "merges are flattened": [sh("git checkout -q clean; git merge -q clash~2"), logged("rebase main")],
  "unrelated history": [sh("git switch -q --orphan other; echo o > o; save root"), logged("rebase main")],
  "the upstream by default, which was rewritten": [
    sh("git checkout -qb mine -t clean; echo m > m; save mine; git branch -f clean main"),
    logged("rebase"),
  ],
  "local changes": [{ a: "changed\n" }, "rebase main", "add a", "rebase main"],
  "local changes that are put aside": [
    { y: "changed\n" },
    "rebase --autostash main",
    "rebase --abort",
    "rebase --autostash behind",
    "-c rebase.autoStash=true rebase main",
    "rebase --skip",
  ],
  "local changes that do not fit afterwards": [{ a: "changed\n" }, "rebase --autostash main clean"],
  "an untracked file in the way": [
    { x: "mine\n" },
    "rebase clean",
    refused("rebase main clean", "untracked"),
  ],
  "what is not supported": [
    refused("rebase -i main", "-i"),
    refused("rebase"),
    refused("rebase missing", "missing"),
    refused("-c rebase.updateRefs=true rebase main", "rebase.updateRefs"),
  ],
  "an interactive one of stock git's can only be given up": [
    sh("GIT_SEQUENCE_EDITOR='sed -i 3s/pick/squash/' git rebase -i main || true"),
    refused("rebase --skip", "not supported"),
    "rebase --abort",
  ],
});

test("stock git goes on with a rebase that stopped here", async () => {
  const twins = await openTwins(BASE);
  await twins.play("rebase main", ...RESOLVED);
  fs.rmSync(twins.dir, { recursive: true });
  writeDisk(twins.root, await readWorkspace(twins.workspace, twins.root));
  await twins.play("rebase --continue");
});
