const { likeBash, openShell, script } = require("../support/shell.js");

const sh = String.raw;
const files = { t: "name\nc\na\nb\n", u: "1\r\n2\r\n", "d/x": "a\tb c d e f g h\n\tlonger than the width" };

describe("an output is opened where its command starts", () => {
  likeBash(
    [
      "(cd d && ls) > a; { cd d; ls nope; } >> b 2>/dev/null; cd .. > c; for n in d; do cd $n; ls; done > e",
      'f() { cd d; echo $1; }; o="a b"; f 1 > "$o"; cd ..; false; { echo $?; cd d; } > "$o.2"; echo "a > b"',
      "set -e; exec > >(tee log) 2>&1; echo a; cd d; trap 'echo b' EXIT; echo c >&2; exit 3",
      "touch -d @1 t; cd d; o=../t; [[ x -nt $o && ../t -ot x && x -ef ../d/x ]] && echo newer",
    ],
    { files },
  );
});

describe("commands share a position in their input", () => {
  likeBash(
    [
      "(head -n1; sort) < t; { read -r h; sort; cat; } < t; cat t | { cat; cat; }; { sed 1q; mapfile r; } < t",
      "while read a; do echo $a; cat; done < t; while read a; do :; done < nope; echo $?; wc < t",
      sh`while read -d '' a; do echo $a; done < <(printf 'a\0b\0'); while read -n2 a; do echo $a; done <<< abc`,
      'ls t u | while read f; do while read l; do echo "$f $l"; done < "$f"; done',
      "set -eE; trap 'echo E' ERR; false || { cat; } < t; f=/dev/stdin; cat t | while read a; do echo $a; done < $f",
      'while read a <&3 && read -u 4 b; do echo "$a $b"; done 3< t 4< <(seq 3)',
      'while read -u 3 a; do while read -u 3 b; do echo "$a $b"; done 3< u; done 3< t',
      `echo 'while read a; do echo $a; done < "$1"' > s; cat t | bash s /dev/stdin`,
      "seq 20000 > n; while read -r n; do ((s += n)); done < n; echo $s",
    ],
    { files },
  );
});

describe("small commands", () => {
  likeBash(
    [
      "umask 077; echo a > a; mkdir -p p/q; touch b; cp -r d e; seq 2 | tee l; umask; umask -S; umask 022; : > z",
      "fold -w 9 d/x u; fold -sw 9 d/x; expand -t 3 d/x; expand -i d/x; shuf -i 3-9 | sort; shuf t | sort",
      "truncate -s 3 t n; truncate -s -1 u; install -Dm 700 t b/c; install -d e/f; install t u e; unlink d/x",
      "ls /dev/null /usr/bin/env; stat -c %a /usr/bin/env",
    ],
    { files },
  );

  test("the user is guest, and envsubst knows the exported variables", async () => {
    const source = `touch f; echo $USER $(whoami) $(id -un) $(stat -c %U f) $(find f -printf %u) $(uname -sn)
      tar cf - f | tar tvf - | cut -d' ' -f2; A=1 B=2 envsubst '$A' <<< '$A \${A}x $B'`;
    const { stdout } = await script(openShell(), source);
    expect(stdout).toBe("guest guest guest guest guest Linux workcell\nguest/guest\n1 1x $B\n");
  });
});

test("an EXIT trap that exits does not wait for jobs", async () => {
  const run = await script(openShell(), "trap 'echo $?; exit' EXIT; sleep 99 & exit 5");
  expect([run.exitCode, run.stdout]).toEqual([5, "5\n"]);
});

test("bytes that a variable loses are reported", async () => {
  const { stderr } = await script(openShell(), sh`x=$(printf 'caf\xe9'); echo "$x" > f`);
  expect(stderr).toMatch(/not UTF-8/);
});
