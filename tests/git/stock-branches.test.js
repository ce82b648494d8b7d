// Branches, tags, refs, checkout and switch, judged by stock git.
const { refused, run, sh, table } = require("../support/git-twins.js");

const LOGS = [
  "config",
  "logs/HEAD",
  ...["main", "topic", "new", "far"].map((name) => `logs/refs/heads/${name}`),
];
const logged = (...steps) =>
  steps.map((step) => (typeof step === "string" ? run(step, { also: LOGS }) : step));
const each = (cases) =>
  Object.fromEntries(Object.entries(cases).map(([name, steps]) => [name, logged(...steps)]));

const HISTORY = `mkdir d; echo a > a; echo b > b; echo f > d/f; echo '*.log' > .gitignore; save first; git tag v1.9
git branch old; git checkout -q -b topic; echo topic > a; echo t > t; echo x > x.log; git add -f x.log
git rm -qr d; echo file > d; chmod +x b; ln -s a link; save 'on topic'; git tag -am 'Ten

More words' v1.10
git checkout -q main; echo c > c; save second
git remote add origin http://127.0.0.1:1/none.git; git update-ref refs/remotes/origin/main main~1
git update-ref refs/remotes/origin/far topic; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
git branch -q -u origin/main; git pack-refs --all`;

describe("branch", () => {
  table(
    HISTORY,
    each({
      lists: [
        "branch",
        "branch -a",
        "branch -r",
        "branch -v",
        "branch -avv",
        "branch --list 't*' main",
        "branch --show-current",
        "branch --merged",
        "branch --no-merged main",
        "branch -a --contains topic",
        "branch --no-contains HEAD",
        "branch --points-at v1.9",
        "branch --sort=-refname --format='%(HEAD)%(refname:short) %(upstream:short) %(upstream:track)'",
      ],
      "lists a detached HEAD": [
        "checkout -q v1.10",
        "branch",
        "branch -v",
        "branch --show-current",
        "checkout -q HEAD~1",
        "branch -a",
      ],
      makes: [
        "branch new",
        "branch new",
        "branch -f new topic",
        "branch -f main topic",
        "branch new/x",
        "branch a..b",
        "branch HEAD",
        "branch far origin/far",
        "branch -vv",
        "branch --no-track x origin/far",
        "branch -t y topic",
        "branch -t z v1.9",
        "branch q nothing",
        "branch p/q",
        "branch p",
        "branch -d p/q",
        "branch p",
      ],
      deletes: [
        "branch -d topic",
        "branch -d main",
        "branch -d old nothing",
        "branch far origin/far",
        "branch -d far",
        "branch -D topic",
        "branch -dr origin/far",
        "branch -d",
      ],
      renames: [
        "branch -m new",
        "branch -m topic new",
        "branch -M topic old",
        "branch -m old old/x",
        "branch -m nothing x",
        "branch -M new",
        "branch -M old/x new",
      ],
      "sets upstreams": [
        "branch -u origin/far topic",
        "branch --set-upstream-to=topic",
        "branch -vv",
        "branch --unset-upstream",
        "branch --unset-upstream",
        "branch -u nothing",
        "update-ref -d refs/remotes/origin/far",
        "branch -vv",
      ],
      "spares a linked work tree": [
        sh("git worktree add -q ../linked topic"),
        "branch -vv",
        "branch -D topic",
        "branch -f topic main",
        "checkout topic",
        "switch topic",
        run("checkout main", { cwd: "../linked" }),
        run("branch -m topic new"),
        run("branch", { cwd: "../linked" }),
      ],
    }),
  );
  table(
    "",
    each({
      "before the first commit": [
        "branch",
        "branch x",
        "branch -M trunk",
        "checkout -b new",
        "switch -c newer",
        "tag v1",
        "show-ref",
        "stash",
      ],
    }),
  );
});

describe("tag and plumbing", () => {
  table(
    HISTORY,
    each({
      tags: [
        "tag",
        "tag -l 'v1.1*'",
        "tag -n",
        "tag -n3",
        "tag --sort=-v:refname",
        "tag --contains topic",
        "tag --merged",
        "tag --points-at topic",
        "tag v2",
        "tag v2",
        "tag -f v2 topic",
        "tag -a v3 -m one -m '# two' -m three",
        "tag -m nested v4 v3",
        "tag blob HEAD:a",
        "tag -d v1.10 nothing v2",
        "tag 'a b'",
        "tag --sort=creatordate --format='%(refname:strip=2) %(objecttype) %(*objectname:short) %(taggerdate:iso) %(contents:subject)'",
        refused("tag -a v5", "-m"),
        refused("tag -s v5", "-s"),
      ],
      reads: [
        "show-ref",
        "show-ref --tags -d",
        "show-ref --heads --hash",
        "show-ref main",
        "show-ref nothing",
        "show-ref --verify refs/heads/main",
        "show-ref --verify main",
        "show-ref --verify -q refs/heads/nothing",
        "for-each-ref",
        "for-each-ref refs/heads 'refs/tags/*0' --count=4 --sort=-committerdate",
        "for-each-ref --format='%(refname:short)%09%(symref) %(authorname) %(authoremail) %(upstream:trackshort) %(body)'",
        "symbolic-ref HEAD",
        "symbolic-ref --short refs/remotes/origin/HEAD",
        "symbolic-ref -q refs/heads/main",
        "symbolic-ref refs/heads/main",
        "reflog",
        "reflog show topic -1",
        "reflog --date=iso -n 2",
        "reflog --format='%gd %gs %s' refs/heads/main",
      ],
      writes: [
        "update-ref refs/heads/new topic",
        "update-ref -m why HEAD topic main",
        "update-ref refs/heads/new old old",
        "update-ref refs/heads/new HEAD:a",
        "update-ref refs/x/y old ''",
        "update-ref -d refs/heads/old topic",
        "update-ref -d refs/heads/old",
        "symbolic-ref HEAD refs/heads/new",
        "symbolic-ref HEAD new",
        "update-ref --no-deref HEAD v1.9",
        refused("update-ref config HEAD", "bad name"),
      ],
    }),
  );
});

describe("checkout and switch", () => {
  table(
    HISTORY,
    each({
      "between branches": [
        "checkout topic",
        "checkout -",
        "checkout main",
        "checkout",
        "switch topic",
        "switch -",
        "checkout nothing",
        "switch nothing",
        "switch v1.9",
        "switch",
        "checkout @{-1}",
      ],
      detached: [
        "checkout v1.10",
        "checkout HEAD",
        "checkout HEAD~1",
        "checkout main",
        "checkout --detach",
        "switch -d topic",
        "checkout -",
        "checkout origin/far",
        "checkout refs/heads/main",
      ],
      "new branches": [
        "checkout -b new",
        "checkout -b new",
        "checkout -B new topic",
        "switch -C topic main",
        "switch -c far origin/far",
        "checkout -b x nothing",
        "checkout -B main",
      ],
      "a remote's branch": [
        "checkout --no-guess far",
        "checkout far",
        "checkout main",
        "branch -D far",
        "switch --track origin/far",
        "switch main",
        "branch -D far",
        { far: "x" },
        "checkout far",
        "checkout far --",
      ],
      orphans: [
        "checkout --orphan new topic",
        "commit -qm root",
        { u: "u" },
        "switch --orphan far",
        "checkout main",
      ],
      "carries changes": [
        { ".gitignore": "*.log\nx\n", n: "n" },
        "add n",
        "checkout topic",
        "checkout -b new",
        "checkout -b far main",
        "switch -c x",
        "switch -fc y",
        "checkout -f topic",
      ],
      "keeps changes that are in the way": [
        { a: "topic\n" },
        "checkout topic",
        "add a",
        "checkout topic",
        { t: "mine" },
        "checkout main",
        "switch --discard-changes main",
      ],
      "keeps untracked files": [
        { t: "t\n" },
        "checkout topic",
        { t: null, "d/u": "u" },
        "checkout topic",
        "checkout -f topic",
        { "c/deep": "x" },
        "checkout main",
        "rm -q --cached t",
        { c: null },
        "checkout main",
      ],
      "keeps the working directory": [
        sh("git checkout -q old; mkdir e; echo e > e/e; save third"),
        run("checkout main", { cwd: "e" }),
      ],
      "overwrites ignored files": [{ "x.log": "mine", "d/y.log": "y" }, "checkout topic"],
      "passes over deleted files": [{ a: null, d: null }, "checkout topic", "rm -q a", "checkout main"],
      paths: [
        { a: "staged" },
        "add a",
        { a: "oops", b: null, "d/f": "oops" },
        "checkout -- a",
        run("checkout .", { cwd: "d" }),
        "checkout b",
        "checkout HEAD -- a",
        "checkout topic a t",
        "checkout topic -- d",
        "checkout main -- .",
        "checkout -- nothing",
        "checkout nothing -- a",
        "checkout topic -- c",
        "checkout topic -- '*.log'",
      ],
      "a conflict's sides": [
        sh("echo main > a; save third; ! git merge -q topic"),
        "checkout a",
        "checkout -f a",
        "checkout --ours a",
        "checkout --theirs -- .",
        "checkout old",
        "switch old",
        "checkout HEAD a",
        "checkout -f old",
      ],
    }),
  );
});
