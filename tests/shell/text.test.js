const { likeBash, openShell, script } = require("../support/shell.js");

const lines = (...all) => `${all.join("\n")}\n`;
const files = {
  prose: lines("# Shop", "", "", "Café prices\tare in €.  ", "", "## Usage", "See the docs."),
  crlf: "first\r\nsecond\r\n",
  "no end": "one\ntwo\nthree",
  empty: "",
  blob: Buffer.from(Array.from({ length: 600 }, (_, n) => (n * 151 + (n >> 8)) & 255)),
  csv: lines("id,region,item,units", "1,north,tea,12", "2,south,coffee,7", "3,north,coffee,30", "4,,tea,7"),
  old: lines("apple", "banana", "cherry", "damson", "fig"),
  new: lines("apple", "blueberry", "cherry", "fig", "grape"),
  words: "a  2 x\nb 10 y\n c   1\nd\t3 z\n\ne",
  repeats: "a\na\nA\nb x\nc x\nc x\n\n\nd",
  mixed: lines(
    ..."10|9|-1|1.5|1.50|-0|0||a|B|b|A| 3|1e3|2K|1M|3k|-2K|.5|0x10|+4|Jan|feb|007|inf".split("|"),
    ..."v1.10 v1.9 a.tar.gz a~ .a 1.2.3-rc1 1.2.3 a_b 100000000000000000001 100000000000000000000".split(" "),
  ),
  left: lines("1 a x", "2  b", "2 c ", "4 d"),
  right: lines("1 A", "2 B", "2 C", "3 D", "5"),
  link: { link: "old" },
  tool: { content: "", mode: 0o755 },
  dir: null,
};

/** Runs `command` with each of the sets of arguments between `;` as `$@`, and prints each status. */
const each = (command, sets) =>
  `t() { ${command}; echo " $?"; }; ${sets.replace(/^|; /g, (start) => `${start}t `)}`;

describe("cat, head, tail and tee", () => {
  const extents =
    "-3; -n3; -n -2; -n +2; -c5; -c -5; -c +5; -n0; -n -0; -n +0; --bytes 1k; -v; -5c; -z; -n x";
  likeBash(
    [
      `cat prose "no end" blob nope dir - link empty "" <(echo a) <<< middle`,
      each(`cat "$@" crlf "no end" prose blob`, "-n; -b; -s; -A; -E; -T; -v; -e; -t; -ns; --number; -u"),
      "seq 20000 > a; : > m; cat a m > m; wc m; echo late | tee empty | { sort; } | cat - empty",
      each(`head "$@" old; cat "no end" | head "$@"`, extents),
      each(`tail "$@" old; cat "no end" | tail "$@"`, `${extents}; +2`),
      "head -n2 old nope dir - empty < new; echo $?; tail -qn1 old new; tail -n1 old nope empty link",
      "seq 60000 > b; tail -n 59000 b | md5sum; tail -c 9 b; head -n -59998 b; cat b | tail -n 9000 | md5sum",
      "echo x | tail -f; tail -f nope",
      "echo a | tee x tool; echo b | tee -a x >/dev/null; tee dir y no/z - < blob",
      each(
        `yes | "$@" | head -1`,
        "cat -n; cut -c1; tr y n; tee; nl; paste - -; od -v; tail -n +2; head -n -1",
      ),
      "seq inf | uniq | head -1; head -c 3M /dev/zero | wc -c",
    ],
    { files },
  );

  test("tail -f passes on what is appended", async () => {
    const source =
      "echo a > log; while :; do sleep 0.02; echo b >> log; done & tail -n +1 -f log | head -2; kill $!";
    expect(await script(openShell(), source)).toMatchObject({ stdout: "a\nb\n", exitCode: 0 });
  });
});

describe("wc, sort and uniq", () => {
  likeBash(
    [
      each(`wc "$@" prose; wc "$@" blob nope dir crlf; cat prose | wc "$@"`, "--; -l; -w; -c; -m; -L; -cl"),
      "export LC_ALL=C.UTF-8; wc -mwL prose; echo '日本 é —' | wc -mwL; yes €€ | head -30000 | wc -m",
      String.raw`printf 'old\0new\0' | wc -l --files0-from=-; wc -l < old; wc old new`,
      each(
        `sort "$@" mixed`,
        "--; -n; -rn; -u; -nu; -fu; -g; -hr; -V; -M; -d; -i; -b; -ns; --sort=version; -nh",
      ),
      each(`sort -t, "$@" csv`, "-k2; -k4,4n -k1,1r; -uk3,3; -k2.2,2.3; -rk4n; -sk4,4nr; -k9; -k2,1; -k0"),
      each(`sort "$@" words`, "-k2; -k2b; -k2,2n; -b -k2,2; -k1.2; -k2.2b,2.2b; -c; -C; -t ab; nope; dir"),
      "sort -o words words; sort -c words; sort -m old new csv; sort -R old | sort; sort blob; sort -z blob",
      each(`uniq "$@" repeats`, "--; -c; -d; -u; -D; -ic; -cd; -f1; -s1; -w1; -Du; -z; -cD; --group=both"),
      "uniq --all-repeated=separate repeats out; uniq nope",
    ],
    { files },
  );
});

describe("cut, tr, seq and nl", () => {
  const translate = String.raw`printf 'Hello,  World-42\t[x]\\ é\r\n\n\nfoo_bar' | tr "$@"`;
  likeBash(
    [
      each(`cut -d, "$@" csv "no end"`, "-f2-; -f-2; -f3,1; -f1-2,2-3; -f2 --complement; -sf9; -f0; -f3-1"),
      each(`cut "$@" prose crlf`, String.raw`-c2-; -c1-2,3-4,6 --output-d=:; -c1 -d,; -d$'\n' -f3; -f2 nope`),
      each(translate, String.raw`a-z A-Z; '[:lower:]' '[:upper:]'; -d '\r\n'; -cs '[:alnum:]' '\n'; _ -x`),
      each(translate, String.raw`-t a-z xy; a-f '[x*]y'; a-f '[x*2]y'; -ds l o; '\\' /; '\0-\037' .; -s ' '`),
      each(translate, "-d -- -_; -d '[=l=]'; a- 12; é e; z-a x; a; a ''; -d a b; -d '[:no:]'"),
      each(`seq "$@"`, "3; 10 -3 1; -2 2; -w -2 10; -s - 3; 0 0.1 0.5; -w 0.5 4 10; -w 001 3; 5 1; 1e1; 2.5"),
      each(`seq "$@"`, "-f %03g 2; -f f%.2f%% 2; -f %e 1; -f %g 999999 1000001; -f %d 2; 1 0 2; x; 1 2 3 4"),
      "seq 150000 | tail -1; seq 99999999999999999999 100000000000000000001",
      each(`nl "$@" prose "no end"`, "--; -ba; -bn; -w3 -s:; -nln; -nrz -v0 -i5; -bp'^#\\{2\\}'; nope"),
    ],
    { files },
  );
});

describe("paste, comm, join, tac and split", () => {
  likeBash(
    [
      each(
        `seq 5 | paste "$@"`,
        String.raw`old "no end" -; -sd, - empty crlf; -d:, - - - -; -sd '\0\n'; nope`,
      ),
      each(
        `comm "$@" < new`,
        "old new; -12 old -; -3 --total old new; mixed old; --check-order mixed mixed; old",
      ),
      each(`join "$@" left right`, "--; -a1 -a2; -v2; -o 1.2,2.2,0; -a2 -e X -o auto; --header; -i -j2"),
      "join -t, csv csv",
      each(`tac "$@"`, `"no end" old blob empty nope; -s, csv; -bs, csv`),
      each(
        `split "$@"`,
        "-l2 old; -db 256 blob b; -n3 prose n; -n l/9 old l; -C 20 prose c; empty e; -l0 old",
      ),
      "seq 92 | split -dl1 - g; split -2 --verbose -a3 --additional-suffix=.txt old; seq 30 | split -a1 -l1",
    ],
    { files },
  );
});

describe("column, rev, od and xxd", () => {
  likeBash(
    [
      each(
        `column -t "$@"`,
        "words; -s, csv; -s, -o ' | ' -R 1,4 csv; -l2 -L words; crlf; prose; empty; nope",
      ),
      each(`seq 50 | column "$@"`, "--; -x; -c 40; -t -N NUMBER -R NUMBER"),
      String.raw`export LC_ALL=C.UTF-8; printf 'é a\n日本語 b\n\xff c\n' | column -t; rev prose crlf "no end"`,
      each(`od -N45 "$@" blob`, "--; -c; -b; -a; -l; -An -tx1; -Ax -tx1z; -tx1 -c; -tx2 -td1 -to4; -j3 -w4"),
      "head -c 100 /dev/zero | od; od empty; od -c crlf nope old; od -j 0x10 --endian=big -tx4 old; od -j99 old",
      each(`xxd -l 45 "$@" blob`, "-p; -u; -i; -b; -e; -c5 -g3; -g0; -s 0x10; -s -4; -ps -c 0; -o 16 -d"),
      "xxd blob | xxd -r > a; xxd -p blob | xxd -r -p > b; echo '2: 4142' | xxd -r - old; xxd new c; xxd nope",
    ],
    { files, needs: ["column", "rev", "xxd"] },
  );
});

test("a flag that a filter lacks fails by name", async () => {
  const names =
    "cat head tail wc sort uniq cut tr tee seq nl paste comm join column rev tac split od xxd yes";
  const refused = [...names.split(" ").map((name) => `${name} --nope`), "tail --pid", "tac -r", "xxd -a"];
  const { stdout } = await script(openShell(), refused.map((line) => `${line} 2>&1 && echo ran`).join("\n"));
  expect(stdout).toBe(lines(...refused.map((line) => `${line.replace(" ", ": invalid option '")}'`)));
});
