const { likeBash, openShell, script } = require("../support/shell.js");

const sh = String.raw;
/** Scripts that have `${…}` in them, with `§` for its dollar. */
const dollars = (scripts) => scripts.map((source) => source.replaceAll("§", "$"));

describe("the language", () => {
  likeBash(
    dollars([
      "f() { local n=$1; ((n <= 1)) && { echo 1; return; }; echo $((n * $(f $((n - 1))))); }; f 10",
      sh`a=(x "y z"); a+=(q); declare -A m=([k]=1); ((m[k]++)); echo §{#a[@]} "§{a[@]:1:2}" §{m[k]}`,
      sh`[[ ab12 =~ ^([a-z]+)([0-9]+)$ && a.c == *.c ]] && echo §{BASH_REMATCH[2]}; v=a/b.c; echo §{v##*/} §{v^^}`,
      "x=1; cat <<A; cat <<-'B'\n$x $(echo y)\nA\n\t$x | while\n\tB\ncat <(echo a) - <<< b",
      "mkdir -p q/a; touch q/a/c.t q/.h; shopt -s globstar dotglob nullglob; echo q/**/*.t q/* q/*.no",
      "set -euo pipefail; trap 'echo E $?' ERR; trap 'echo X' EXIT; echo a; false | true; echo no",
      sh`printf 'a=1\nreturn 4\n' > l; source l; echo $? $a; exec 3> o; echo a >&3; seq 2 >&3; exec 3>&-`,
      "i=0; while ((i < 100000)); do ((i++)); done; echo $i $_",
      "echo a; echo $_; echo 'b; c' \"d;\"; case a in a) echo e;; esac; echo f # g; h\necho i",
      sh`echo {1..20000} | wc; a=(f{30001..00001..2}.x); echo §{#a[@]} §{a[3]} §{a[-1]} " {1..20000} "`,
      "sleep 0.01 & p=$!; (exit 3) & wait $!; echo $?; wait $p; sleep 9 & kill $!; wait $!; echo $?",
      "trap 'echo A' EXIT; sleep 0.05 & (trap 'echo B' EXIT); bash -c 'trap \"echo C\" EXIT'; wait $!; echo $?",
      "echo a; if then",
      "echo x > s; ./s; echo $?; ./no; echo $?; mkdir d; ./d; echo $?; nope; echo $?; A=1 nohup printenv A",
      "ln -s t l; [ -L l ]; echo $?; [ -e l ]; echo $?; echo a > l; mkdir -p r/s; ln -s r/s k; cd k; pwd -P",
      "echo a > m; chmod 751 m; echo b > m; seq 2 >> m; umask 022; umask",
      "head -c 1200000 < /dev/zero | wc -c; tr -dc a-z < /dev/urandom | head -c 16 | wc -c; echo a > /dev/zero",
    ]),
  );
});

describe("a pipe", () => {
  likeBash([
    "yes | head -3; yes | while read x; do echo $x; break; done; yes | { read x; head -1; }",
    "seq 3 | while read x; do cat /dev/null; echo $(echo $x | tr 1 a); done",
    "f() { echo f$1; }; seq 2 | while read x; do f $x | sort; done; seq 2 | for i in a b; do read x; echo $x | cat; done",
    'echo 2 > p; seq 3 | grep "$(cat p)"; seq 3 | (cat p; wc -l); echo z | { x=$(</dev/stdin); echo $x; }',
    `echo '| while x; do cat; done $(cat)' "| { x"; case if in a|if) echo y;; esac; [[ b =~ a|(b) ]] && echo z`,
    "echo 2 > p; seq 3 | grep `cat p`; seq 3 | # note\n case a in a) cat p; read x; echo $x;; esac",
    "set -o pipefail; seq 3000 | head -1; yes | head -1; echo $?",
  ]);
});

describe("another script", () => {
  const loop = "#!/bin/bash\nseq 2 | while read x; do echo $x | cat; done\n";
  const scripts = {
    loop,
    python: "#!/usr/bin/no-python\necho no\n",
    env: "#!/usr/bin/env no-python\necho no\n",
    flags: "#!/bin/bash -e\nfalse\necho no\n",
    crlf: "#!/bin/bash\r\necho no\r\n",
    cat: "#!/usr/bin/env cat\ntext\n",
  };
  const files = Object.entries(scripts).map(([name, content]) => [name, { content, mode: 0o755 }]);
  likeBash(
    [
      './loop; bash loop; . ./loop; PATH=$PATH:. loop; sh < loop; eval "$(cat loop)"',
      'cat loop; [ -x loop ] && cat < loop; [[ -x loop ]] && echo "$(<loop)"; ln -s . d; cat < d/loop',
      "echo a | xargs ./loop; find loop -exec ./loop {} +; echo a | xargs ./python; jq -R . loop; awk 1 loop",
      "for s in python env flags crlf cat; do ./$s 2>/dev/null || echo failed; done",
      "bash -c 'echo $0 $1; exit 7' a b; echo $?; echo if > s; bash -n s; echo $?; sh -s -- -x <<< 'echo $1'",
      "f() { echo f$1; }; g() { f g; }; export -f f g; bash -c g; /usr/bin/env /bin/bash -c 'f 1'",
      "x=1; timeout 0.3 bash -c 'x=2; cd /; echo a; sleep 9' > f; echo $? $x $PWD; echo z | timeout 0 cat",
      "timeout 0.05 bash -c 'while :; do :; done'; echo $?; timeout 9 nope; echo $?; sleep x; echo $?",
    ],
    { files: Object.fromEntries(files), needs: ["jq", "awk"] },
  );
});

test.each([
  ["(umask 077)", /top level/],
  ["umask 002", /from 022 to 077/],
  [sh`echo $'\xff'`, /not UTF-8/],
  ["sort --help", /no help here/],
  ["exec 2> >(tee log); echo a", /redirecting to >\( \) is not supported/],
  ["bash -c 'exec > log; echo a'", /in a nested script is not supported/],
  ["echo {a..z}{a..z}{a..z}{a..z}", /too many words/],
  ["timeout --preserve-status 1 true", /--preserve-status/],
])("%s is refused", async (source, message) => {
  const { exitCode, stdout, stderr } = await script(openShell(), source);
  expect([exitCode > 0, stdout, stderr]).toEqual([true, "", expect.stringMatching(message)]);
});

test("an absent command gives 127, and advice that names only what is present", async () => {
  const workspace = openShell();
  const said = async (name) => {
    const { exitCode, stderr } = await script(workspace, name);
    expect(exitCode).toBe(127);
    return stderr;
  };
  expect(await said("python3")).toMatch(/cannot be installed here. Use awk or jq or sed instead/);
  expect(await said("npm")).toMatch(/cannot be installed/);
  expect(await said("curl")).toMatch(/egress/);
  for (const name of ["chown", "ps", "free"]) {
    expect(await said(name)).toBe(`bash: ${name}: command not found\n`);
  }
  const probe = "[ -e /etc/passwd ] || [ -e /proc/cpuinfo ] || [ -e /bin/ps ] || command -v ps || which env";
  expect((await script(workspace, probe)).stdout).toBe("/usr/bin/env\n");
});
