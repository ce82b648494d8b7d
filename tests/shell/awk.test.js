const { likeBash, openShell, script } = require("../support/shell.js");

const files = {
  n: "1\n2\n3\n4\n5\n6\n",
  crlf: "one\r\ntwo\r\n",
  latin: Buffer.from("caf\xe9 a\xff\n", "latin1"),
  run: { content: "#!/bin/sh\necho a\n", mode: 0o755 },
  sales: "region,count,price\nwest,2,1.50\neast,1,10\nwest,4,0.25\n",
};

likeBash(
  [
    String.raw`awk -F, 'NR > 1 { t[$1] += $2 * $3 } END { for (k in t) printf "%-6s %8.2f\n", k, t[k] }' sales | sort; awk -F '[,.]' -v OFS='\t' '{ $1 = $1 } 1' sales; awk '!seen[$1]++' FS=, sales`,
    `awk 'NR == FNR { a[$1]; next } $1 in a { print FILENAME, FNR }' n - < n; awk '/2/,/3/' <(cat n); echo a | awk '{ print FILENAME, x }' x=1; echo a | awk 1 /dev/stdin n`,
    `echo '{ print n, $1 }' > p.awk; awk -v n=-1 -f p.awk n; awk -F= -- '{ print $2 }' <<< a=b; awk 'BEGIN { print ARGC, ARGV[1] }' -x; A=é awk 'BEGIN { print ENVIRON["A"] }'`,
    String.raw`awk '{ print; print length($0), toupper($1) > "out" }' latin crlf; awk '{ printf "%-6s|\n", $1 }' <<< é; awk 'BEGIN { getline l < "latin"; print l > "é" }'; awk 1 é`,
    `export LC_ALL=C.UTF-8; awk '{ print length($0), toupper($0), substr($0, 4, 1) }' <<< café; awk '{ print $1 }' latin`,
    String.raw`printf '\xef\xbb\xbfa\n' | awk '{ sub(/^\xef\xbb\xbf/, ""); print $0 "\342\202\254\\342" }'; awk '/[\x80-\xff]/' latin n`,
    String.raw`awk '/[^\x00-\x7F]/' latin n; awk '{ gsub(/[\000-\037]/, "?"); printf "\033[1m\047%s\042\x0a\0", $0 }' crlf; printf 'a\0b\0' | awk 'BEGIN { RS = "\0" } 1'`,
    `while read -r x; do awk -v x="$x" 'BEGIN { print x / 3 }'; done < n; awk 'BEGIN { getline x < "/dev/stdin"; print x }' < n; awk 'BEGIN { while ((getline x) > 0) s += x; print s }' < n`,
    String.raw`awk 'BEGIN { print "a"; print system("echo é; sed 1q n; exit 3"); "cat latin" | getline x; print x }'; awk '{ print | "sort -r" }' n latin; awk 'BEGIN { system("echo 1 2 | awk \"{ print NF }\" > made") }'`,
    `awk -i inplace 'BEGIN { print "start" } { print FNR, $0 } END { print NR }' n latin run; awk -i inplace 'NR == 2 { exit } 1' sales; awk -i inplace '{ print 1 / (NR - 2) }' crlf`,
    `awk 1 nope; echo $?; awk '{' n; echo $?; awk 'BEGIN { print "x" > "/dev/stderr"; exit 4 }'; echo $?; awk -f nope; echo $?`,
    `awk 'BEGIN { for (i = 0; i < 50000; i++) print i, i * i }' | tail -n 1; awk -v RS= '{ print NF }' n; awk 'match($0, /([a-z]+),([0-9])/, m) { print gensub(/t/, "T", "g", m[1]) }' sales`,
  ],
  { files, needs: ["gawk"] },
);

test.each([
  ["awk -M 1", "-M"],
  ["awk --posix 1", "--posix"],
  ["awk -i join 1", "-i join"],
])("%s is refused by name", async (source, name) => {
  const { exitCode, stderr } = await script(openShell(), source);
  expect(exitCode).not.toBe(0);
  expect(stderr).toContain(name);
});

test("timeout ends an endless program", async () => {
  const { stdout } = await script(
    openShell(),
    "echo before; timeout 0.2 awk 'BEGIN { while (1) {} }'; echo $?",
  );
  expect(stdout).toBe("before\n124\n");
});
