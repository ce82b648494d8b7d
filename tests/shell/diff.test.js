// diff, patch and cmp, judged by the GNU tools.
const { ROOT, expectLikeBash, fill, likeBash, openShell, script, testWith } = require("../support/shell.js");

const text = (lines) => lines.map((line) => `${line}\n`).join("");
const numbers = Array.from({ length: 30 }, (_, n) => `line ${n + 1}`);
const files = {
  old: text(numbers),
  new: text(numbers.with(5, "six").toSpliced(20, 2, "more", "and", "more")),
  open: "line 1\nline 2",
  spaced: "a  b\t\n\nC\r\n",
  tight: "a b\nc\n",
  latin: Buffer.from("caf\xe9\n", "latin1"),
  "a/same": "x\n",
  "b/same": "x\n",
  "a/sub/run me": { content: "1\n2\n", mode: 0o755 },
  "b/sub/run me": "1\n3\n",
  "a/gone/file": "bye\n",
  "b/fresh/file": "hi\n",
  "a/x.bin": "\0a",
  "b/x.bin": "\0b",
};
const each = (flags, command) => `for f in ${flags}; do ${command}; echo $?; done`;
const LABELS = "-L old -L new";
const MAKE = `diff -u ${LABELS} old new >p; cp old f`;
const UNDATED = "| cut -f1";

describe("diff and cmp", () => {
  likeBash(
    [
      each(
        "--normal -u -U0 -U9 --unified=1 -c -C1 -up -q -y '-y -W40 --suppress-common-lines'",
        `diff $f ${LABELS} old new`,
      ),
      each(
        "--normal -u -c -y",
        `diff $f ${LABELS} open tight; diff $f ${LABELS} /dev/null open; diff $f ${LABELS} latin open`,
      ),
      each(
        "-b -w -i -B -Z -biB -wiBs -qwiB --strip-trailing-cr -uB '-I^[aC]'",
        `diff $f ${LABELS} spaced tight`,
      ),
      each("--normal -r -rq -rs -rN -ra '-r -x sub --exclude=*.bin'", "diff $f a b/"),
      `diff -ruN a b ${UNDATED}; touch -t 202009131226.41 old new; diff -u old new; diff -uN nope new | head -3`,
      "diff - new <old; diff <(echo a) <(echo b); diff a/same b; diff -s old old; mkdir a/k; touch b/k; diff a b; diff old nope; echo $?; diff old",
      each("-s -b -l -lb '-n 9' '-i 50' '-i 7:7'", "cmp $f old new"),
      "diff --unchanged-line-format= --old-line-format='-%dn %l%%' --new-line-format=%L old new; diff --changed-group-format='[%>]' --unchanged-group-format= old open; diff --old-group-format=%\\< open tight",
      `cp open 'é"'; diff -u 'é"' tight ${UNDATED}; diff -u 'é"' tight | patch`,
      "cmp old new; cmp old old; cmp open old; echo $?; cmp - old <old; cmp old nope; echo $?; yes | cmp - old",
    ],
    { files, needs: ["patch"] },
  );
});

const GIT_DIFF = `A message

diff --git a/tight b/moved/tight
similarity index 50%
rename from tight
rename to moved/tight
--- a/tight
+++ b/moved/tight
@@ -1,2 +1,2 @@
 a b
-c
+d
diff --git a/old b/old
old mode 100644
new mode 100755
diff --git a/made b/made
new file mode 100755
index 0000000..587be6b
--- /dev/null
+++ b/made
@@ -0,0 +1 @@
+x
\\ No newline at end of file
diff --git a/a/gone/file b/a/gone/file
deleted file mode 100644
--- a/a/gone/file
+++ /dev/null
@@ -1 +0,0 @@
-bye
diff --git a/blank b/blank
new file mode 100644
index 0000000..e69de29
`;

describe("patch", () => {
  likeBash(
    [
      `${MAKE}; patch --dry-run f p; patch -b f <p; cmp f new; patch -R -s -i p f; patch -o - f p; patch <p`,
      `${MAKE}; ${each("-s -N --dry-run -t -f", "cp new f; patch $f f p; cat f.rej")}; cp old f; patch -R f p`,
      `${MAKE}; { echo top; sed 's/line 3$/three/; /line 12/,/line 14/d' old; } >f; cp f g; cp f h; patch f p; patch -F0 g p; patch --no-backup-if-mismatch -F0 -r - h p`,
      "diff -ruN -x '*.bin' a b >p; patch -d a -p1 <p; diff -r a b; patch -d a -p1 -N <p; patch -Rp1 -d b <p; rm -f p a/*/*.rej",
      "patch -p1 --dry-run <git.diff; patch -p1 <git.diff",
      "patch -sp1 <git.diff; patch -Rp1 <git.diff",
      `diff old new >p; patch old p; diff -u ${LABELS} open latin >p; patch open p; diff -U0 ${LABELS} new tight | patch new`,
      `${MAKE}; sed 's/$/\r/' p >q; patch f q; sed 's/$/\r/' old >g; patch g p; diff -u ${LABELS} spaced tight | patch spaced`,
      `${MAKE}; sed 's/ /  /' old >f; patch -l f p; rm old new; patch -p1 <p; echo $?; patch -t <p; echo $?; echo junk | patch; echo $?; patch </dev/null`,
      `${MAKE}; sed 's/^ line 4/line 4/' p | patch f; echo $?; head -6 p | patch f; echo $?`,
      `${MAKE}; sed 's/^@@ -1/\\n&/' p | patch f; patch -R --verbose f p; cp new f; patch -N --verbose f p; head -c -1 p | patch old`,
      `${MAKE}; patch --no-backup-if-mismatch nope p`,
      `${MAKE}; sed 's/^@@ -1/\\n&/' p | patch 2>/dev/null; diff old new | patch`,
      "cd a; printf '%s\\n' '--- ../tight' '+++ ../tight' '@@ -2 +2 @@' -c +d | patch -p0 >/dev/null",
    ],
    { files: { ...files, "git.diff": GIT_DIFF }, needs: ["patch"] },
  );
});

testWith("patch")("random edits give GNU's hunks, which land where GNU's patch puts them", async () => {
  let seed = 1;
  const random = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const pairs = {};
  for (let n = 0; n < 60; n++) {
    const line = () => (random(4) < n % 4 ? `unique ${random(1000)}` : ["", "}", "a", "b"][random(4)]);
    const some = (limit) => Array.from({ length: random(limit) }, line);
    const edited = (lines, count) =>
      count
        ? edited(lines.toSpliced(random(lines.length + 1), random(4), ...some(n % 5 ? 4 : 40)), count - 1)
        : lines;
    const lines = some(n % 7 ? 50 : 400);
    Object.assign(pairs, {
      [`a/${n}`]: text(lines),
      [`b/${n}`]: text(edited(lines, 1 + random(8))),
      [`c/${n}`]: text(edited(lines, 2)),
    });
  }
  const source = `for f in -r -ru -rU1 -rd -ruB; do diff $f a b ${UNDATED}; done; diff -ru a b ${UNDATED} | patch -f -p1 -d c`;
  await expectLikeBash(source, { files: pairs });
});

test("what is not supported is refused by name", async () => {
  const workspace = openShell();
  await fill(workspace.fs, ROOT, files);
  for (const [source, name] of [
    ["diff -e old new", "-e"],
    ["diff --color=always old new", "--color"],
    ["patch --merge old", "--merge"],
    ["diff -c old new | patch old", "context diffs"],
  ]) {
    expect(await script(workspace, source)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(name),
    });
  }
});
