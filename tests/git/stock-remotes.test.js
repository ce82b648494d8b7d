// Each git talks to its own copy of the same server, at the same URL, and the copies must agree afterwards too.
const fs = require("node:fs");
const path = require("node:path");
const { startGitServer, stockGit } = require("../support/git-server.js");
const { openTwins, quiet, refused, run, sh, table } = require("../support/git-twins.js");

const SIDES = ["ours", "stock"];
let server;

beforeAll(async () => {
  const intercept = (request) => {
    request.url = `/${request.headers["user-agent"]?.startsWith("git/") ? "stock" : "ours"}${request.url}`;
  };
  server = await startGitServer({ intercept });
});
afterAll(() => server.close());

// `there` runs a script in the server's work tree, and publishes the result.
const ORIGIN = `cd ..; rm -r repo; git init -q -b main --template= source; cd source
  seq 100 > a; save one; git tag light; git branch old; seq 101 > a; save two; git tag -am note v1
  git checkout -qb topic; echo t > t; save topic; git checkout -q main; seq 102 > a; save three
  cd ..; git clone -q --bare --template= source origin.git; git init -q --bare -b main --template= empty.git
  there() { (cd ../source; eval "$1"; git push -q --mirror ../origin.git); }`;
const cloned = (options = "") => `git clone -q --template= ${options} "file://$PWD/origin.git" repo; cd repo`;
const MOVED = `there 'echo b > b; save four; git tag -am next v2; git branch -m old new; git branch -f topic main~2; git tag -f light'`;
const AHEAD = "echo c > c; save mine";
const ALSO = ["config", "FETCH_HEAD"];

/** `URL` stands for the server's address in a step. */
function against(script, cases) {
  for (const [name, steps] of Array.isArray(cases)
    ? cases.map((step) => [step.name ?? step, [step]])
    : Object.entries(cases)) {
    test(name, async () => {
      const connect = `git remote set-url origin ${server.url}/origin.git; rm -rf .git/logs ../source`;
      const twins = await openTwins(`${ORIGIN}\n${script}\n${connect}`);
      for (const side of SIDES) {
        fs.rmSync(path.join(server.root, side), { recursive: true, force: true });
        for (const repo of ["origin.git", "empty.git"]) {
          fs.cpSync(path.join(twins.root, repo), path.join(server.root, side, repo), { recursive: true });
        }
      }
      const make = (step) => {
        const line = (step.name ?? step).replace("URL", server.url);
        return step.refusal ? refused(line, step.refusal) : run(line, { also: ALSO, ...step.options });
      };
      await twins.play(...steps.map(make));
      const refsOf = (side) => stockGit(path.join(server.root, side, "origin.git"), "show-ref");
      expect(refsOf("ours")).toBe(refsOf("stock"));
      await twins.fsck();
    });
  }
}
const loud = (name) => ({ name, options: { stderr: true } });
const no = (name, refusal) => ({ name, refusal });

describe("clone", () =>
  against(cloned(), {
    "of everything": [
      "clone URL/origin.git",
      "-C origin log --oneline --all",
      "clone -q --bare URL/origin.git",
    ],
    "of a part": [
      "clone --depth 1 URL/origin.git one",
      "clone --depth=2 --no-single-branch URL/origin.git/ two",
      "clone --single-branch -b topic URL/origin.git three",
      "clone --no-tags -o up -n URL/origin.git four",
      "clone -b v1 --depth 1 URL/origin.git five",
    ],
    "of nothing": ["-c init.defaultBranch=main clone URL/empty.git"],
    "that fails": [
      "clone URL/origin.git .",
      "clone -b none URL/origin.git",
      "clone URL/none",
      no("clone ../origin.git", "http"),
    ],
  }));

describe("fetch", () => {
  const filtered = `git -C origin.git config uploadpack.allowFilter true; ${cloned("--filter=blob:none")}`;
  against(`${filtered}; ${MOVED}`, {
    "in a partial clone": [
      "log --oneline",
      no("show HEAD~1:a", "partial clone"),
      no("fetch", "partial clone"),
    ],
  });
  against(
    `${cloned()}; rm -rf ../empty.git; git clone -q --bare --template= --depth 2 "file://$PWD" ../empty.git`,
    {
      "from a shallow server": ["clone URL/empty.git copy", "-C copy log --oneline", "-C copy pull"],
    },
  );
  against(`${cloned()}; ${MOVED}`, {
    "by default": [loud("fetch"), loud("fetch --prune"), "fetch --tags", "fetch --tags -f", "fetch --all"],
    "by refspec": [
      loud("fetch origin main"),
      "fetch origin topic:mine tag v2",
      "fetch origin main:mine",
      "fetch origin topic:mine",
      "fetch origin +topic:mine",
      "fetch origin refs/heads/*:refs/x/* ^refs/heads/new",
    ],
    "from a URL": ["fetch URL/origin.git", "fetch URL/origin.git topic v1"],
    "that fails": [
      no("fetch origin none", "remote ref none"),
      no("fetch origin main:main", "checked out"),
      "fetch --unshallow",
    ],
    "and ls-remote": [
      "ls-remote",
      "ls-remote --symref origin HEAD",
      "ls-remote --tags --refs",
      "ls-remote --exit-code origin 'v?' to*",
      "ls-remote --exit-code --heads origin none",
    ],
    "and remote": [
      "remote prune origin",
      "remote add -f second URL/origin.git",
      "remote set-head second -a",
      "fetch --all",
      "remote update",
    ],
  });
  against(`${cloned("--depth 1")}; ${MOVED}`, {
    "in a shallow clone": [
      "pull",
      "log --oneline",
      "fetch --deepen 1",
      "fetch --depth 1",
      "fetch --unshallow",
      "log --oneline",
    ],
  });
});

describe("pull", () => {
  against("git init -q -b main --template= repo; cd repo; git remote add origin x", {
    "into a branch with no commits": ["pull origin main", "push -u origin main", "pull"],
  });
  against(`${cloned()}; git checkout -q --orphan lone; save lone`, {
    "of an unrelated history": [
      "pull --no-rebase origin main",
      "pull --no-rebase --allow-unrelated-histories origin main",
    ],
  });
  against(`${cloned()}; ${MOVED}; echo mine > b`, { "over an untracked file": ["pull"] });
  against(`${cloned()}; ${MOVED}`, {
    forward: ["pull", "pull", "pull origin topic", "checkout -q -b alone", "pull"],
  });
  against(`${cloned()}; ${MOVED}; ${AHEAD}`, {
    diverged: ["pull", "pull --ff-only", "pull --no-rebase --no-edit", "push"],
    "with rebase": ["pull --rebase", "push"],
  });
  against(`${cloned()}; ${MOVED}; ${AHEAD}; echo changed > a`, {
    "with rebase and local changes": ["pull --rebase", "pull --rebase --autostash origin main"],
  });
  against(`${cloned()}; there 'echo theirs > a; save theirs'; echo ours > a; save ours`, [
    "-c pull.rebase=false pull",
  ]);
});

describe("push", () => {
  against(
    `${cloned()}; ${AHEAD}; git tag -am mine v3; git tag v4; git branch side; git branch -qt other origin/topic`,
    {
      "by default": [
        "push -n",
        loud("push"),
        loud("push"),
        "checkout -q other",
        "push",
        "checkout -q side",
        "push",
        "-c push.autoSetupRemote=true push",
      ],
      "by refspec": [
        loud("push -u origin side HEAD:two v4:v5"),
        "push origin other",
        "push origin HEAD~1:three",
        "push origin HEAD~1:refs/heads/three",
        "push origin none",
        "push URL/origin.git main:four",
        "push -u origin HEAD",
      ],
      "of many": ["push --follow-tags", "push --tags", "push --all -u origin"],
      deletions: [
        loud("push -d origin old light"),
        "push origin :topic",
        "push origin :none",
        "push origin --delete main",
      ],
      "by force": [
        "push origin main:topic side",
        "push --atomic origin main:topic main",
        "push origin v4:light",
        loud("push origin +main:topic"),
        "push -f origin v4:light",
      ],
    },
  );
  against(`${cloned()}; ${MOVED}; ${AHEAD}`, {
    "with a lease": [
      "push",
      "push --force-with-lease",
      "fetch",
      "push",
      "push --force-with-lease=main:HEAD~",
      "push --force-with-lease",
    ],
  });
  against(`${cloned("--depth 1")}; ${AHEAD}`, { "from a shallow clone": ["push"] });
});

const local = (...lines) => lines.map((line) => run(line, { also: ["config"] }));

table(
  `echo 1 > a; save one; printf '# kept\\r\\n[a "B.c"] ; also\\n  x = " 1;2" 3 \\\\\\n4 # why\\n\\tflag\\n[m]\\nv=1\\nv=2k\\n[e]\\n[z]y=1' >> .git/config`,
  {
    "config reads": local(
      ...[
        "--list",
        "list -z",
        "a.B.c.X",
        "a.b.c.x",
        "--bool a.B.c.flag",
        "a.B.c.flag",
        "--get-all m.v",
        "get --all m.v",
      ].map((rest) => `config ${rest}`),
      ...["--int m.v", "--get-regexp ^m", "--get m.v !k", "--default d no.ne", "--bool a.B.c.x", "nodot"].map(
        (rest) => `config ${rest}`,
      ),
      "-c m.v=3 config m.v",
    ),
    "config writes": local(
      ...[
        "m.v 3",
        "--add m.v 4",
        "--unset m.v",
        "--unset m.v 4",
        "--replace-all m.v 5",
        "--unset m.v",
        "--unset m.v",
      ].map((rest) => `config ${rest}`),
      ...[
        "set e.Key 'a#b'",
        "z.w 2",
        "--bool New.Sub.k yes",
        "unset a.B.c.x",
        "--rename-section z y.Y",
        "--remove-section e",
        "a.1 x",
      ].map((rest) => `config ${rest}`),
      ["config", "q.k", 'tab\t"\\\nend '],
      "config q.k",
    ),
    "config has no global file": [
      refused("config --global user.name A", "no global"),
      "config --global user.name",
    ],
    remote: [
      sh(
        "git remote add origin https://example.test/a; git update-ref refs/remotes/origin/main HEAD; git remote set-head origin main; git branch -qu origin/main",
      ),
      ...local(
        "remote add origin x",
        "remote add b https://example.test/b",
        "remote set-url --push b https://example.test/c",
        "remote -v",
      ),
      ...local(
        "remote get-url --push b",
        "remote get-url none",
        "remote rename origin b",
        "remote rename origin up",
        "remote set-branches b x y",
      ),
      ...local("remote remove up", "remote remove up", "remote"),
    ],
    init: local("init", "init -b other", "init -b trunk sub/new", "init -q --bare -b main b.git"),
    "a bare repository within a working one": [
      sh("git clone -q --bare --template= . b.git; git -C b.git branch inner"),
      "-C b.git/refs branch",
    ],
    "a linked work tree": [
      sh("git worktree add -q ../linked"),
      ...["config a.b c", "commit --allow-empty -m two", "log --oneline --all"].map((line) =>
        run(line, { cwd: "../linked", also: ["config"] }),
      ),
    ],
    "formats that cannot be read": [
      sh(`git init -q --object-format=sha256 ../sha; git init -q --ref-format=reftable ../table; git clone -q --shared . ../shared
      git init -q ../odd; git -C ../odd config core.repositoryformatversion 1; git -C ../odd config extensions.odd 1`),
      ...Object.entries({
        sha: "sha256",
        table: "reftable",
        shared: "alternates",
        odd: "extensions.odd",
      }).map(([name, words]) => refused("tag v1", words, { cwd: `../${name}` })),
    ],
    "packs that stock git made": [
      sh(
        "for i in $(seq 12); do seq $((i * 300)) > a; save $i; done; git -c repack.useDeltaBaseOffset=false repack -qad; seq 9 > a; save last; git repack -qd",
      ),
      "log -p",
      quiet("checkout HEAD~9"),
    ],
  },
);
