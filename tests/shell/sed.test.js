const { likeBash, openShell, script } = require("../support/shell.js");

const files = {
  n: "1\n2\n3\n4\n5\n6\n",
  crlf: "one\r\ntwo\r\n",
  latin: Buffer.from("caf\xe9 a\xff\n", "latin1"),
  run: { content: "#!/bin/sh\necho a\n", mode: 0o755 },
  words: "the quick brown fox\nAN eerie other dog\n",
  open: "one\ntwo",
  empty: "",
  dir: null,
  link: { link: "run" },
  other: { link: "n" },
};

likeBash(
  [
    `sed -n '2p;4,5p;$p' n; sed '2,4!d' n; sed -n '0~3p;2~0p' n; sed -n '2,+1p;5,~4p' n; sed -n '4,2p;$=' n; sed 3q n; sed 3Q5 n`,
    String.raw`sed -n '/2/,/4/p' n; sed '0,/1/d' n; sed '1,/1/d' n; sed -n '/3/,$ { /5/! p }' n; sed -n '\,2,p; /A/Ip' n words; sed -n '/2/,1p' n`,
    `sed -n 'n;2,3p' n; sed -n '2,4{p;n}' n; sed '2d;2,4s/^/x/' n; sed -n '/[15]/,+1p' n`,
    String.raw`sed 's/a/X/;s/o/0/2;s/e/E/2g;s/THE/[&]/I' words; sed -n 's/fox/\&/p' words; sed 's/x*/-/g;s/$/;/' words; echo baaac | sed 's/a*/x/2'`,
    String.raw`sed -E 's/(\w+) (\w+)/\U\1\E \u\2/' words; sed 's/\b./\u&/g' words; sed -r 's/.*/\L\u&/' words; sed 's/\<the\>/\n\t\x41/' words`,
    String.raw`echo 'a/b|c,d.e' | sed 's/[/]/_/;s|\||!|;s,\,,\,\,,;s/\./\//;s#a#\\#'; echo 'a+b aab' | sed 's/a+b/1/;s/a\+b/2/;s/\(1\|2\)\{1,2\}/<\1>/g'`,
    String.raw`echo abcd aa | sed -E 's/a|ab|abc/X/;s/(a)\1/Y/;s/(z)?d/[\1]/'; sed -n '/fox/s//cat/p' words; sed 'N;s/^/>/Mg;s/\n/+/' words`,
    String.raw`sed '2a after' n; sed '2i\  kept' n; sed '2c\new' n; sed '2,4c gone' n; sed '$!c x' n; sed '1a one\ntwo\tthree; p' n; sed -e '2,4{c x' -e '}' n`,
    String.raw`sed -e '1i\' -e 'first' -e '$a\' -e '  last\' -e 'more' n; sed $'2a\\\n\\ta\\\nb\np' n; sed -e '2{a x' -e 'd}' n; sed '1a\\tx' n; sed '1a\\' n; sed '1i\\n' n`,
    String.raw`sed p open; sed '$a end' open; sed '$a\' open; sed '' open open; sed -n '$p' open empty; sed G open; sed 'x' open; sed '$i x' open; sed 2q open; sed '$!N;P;D' open`,
    String.raw`sed '1!G;h;$!d' n; sed -n 'H;$ {x;s/\n/,/g;p}' n; sed ':a;N;$!ba;s/\n/ /g' n; sed 'N;N;N;s/\n//g' n; sed 'n;d' n; sed = n | sed 'N;s/\n/ /'; sed '2z;3g' n`,
    String.raw`echo 1234567 | sed -E ':a;s/([0-9])([0-9]{3})($|,)/\1,\2\3/;ta'; sed 's/2/x/;T;s/$/!/' n; sed -n '/2/{p;b};/3/{s/3/c/;p};# note' n; sed -e :a -e '$q;N;3,$D;ba' n`,
    String.raw`seq 5000 | sed ':a;N;$!ba;s/\n//g' | wc -c; seq 20000 | sed 's/1/x/g' | tail -n 1; yes | sed 3q; yes | sed s/y/n/ | head -n 1`,
    String.raw`sed 'y/abc/\n\\C/' words; sed -n l latin crlf; sed -n 'l 8' words; sed -n -l 5 l words; sed -n '1F;$F' n words; sed -s -n '1p;$=' n words; sed $'#n\n2p' n`,
    `sed '2r words' n; sed '1r nope' n; sed 'R words' n; sed '1r open' n; sed -n -e '/2/w out' -e 's/3/x/w out' -e '4w /dev/stdout' n; echo in | sed '2r /dev/stdin' n`,
    String.raw`sed -i 's/a/A/;s/.$/!/' latin; sed -i 's/one/1/' crlf open; sed 's/\r$//' crlf; sed 's/\xe9/e/' latin; printf '\xef\xbb\xbfa\0b\n' | sed '1s/^\xEF\xBB\xBF//;s/\x00/0/'`,
    String.raw`printf 'a\0b\nc\0' | sed -z 's/^/>/;s/\n/+/'; sed -z 's/\n/,/g' n; sed --null-data '$!d' words`,
    String.raw`export LC_ALL=C.UTF-8; echo 'café Ünï' | sed 's/./&./4;y/ï/i/;s/é/\U&/'; sed 's/.*/[&]/' latin; sed -i 's/c/C/' latin`,
    `sed -i.bak 1d run n; sed --in-place='old_*' -n '$p' words; sed -Ei 's/o+/0/' open; sed -i '1i x' empty; sed -n -i 2q crlf`,
    `sed -i 1d link; sed -i --follow-symlinks 2d other; sed -i -s '$a end' run words`,
    `sed p nope n; echo $?; sed -i p nope n; echo $?; sed -i p dir; echo $?; sed -i '' s/a/b/ n; echo $?; sed -i p; echo $?; sed p dir n; echo $?`,
    String.raw`for s in k 's/a/b' 's/a/b/q' '{p' 'p}' 's/a/\1/' 'y/a/bc/' '0p' 's/\(/x/' 'pp' a 1; do sed -i "$s" n; echo $?; done`,
    String.raw`printf 's/1/one/\n# note\n$d\n' > s.sed; sed -f s.sed -e 2d n; echo 2d | sed -f - n; sed -n -- 1p - n < words; sed --expression=1p --quiet <(cat n); sed n -e 1q`,
  ],
  { files },
);

test.each([
  ["sed --debug p", "--debug"],
  ["sed 's/a/b/e'", "`e'"],
  ["sed '1e ls'", "`e'"],
])("%s is refused by name", async (source, name) => {
  const { exitCode, stderr } = await script(openShell(), source);
  expect(exitCode).not.toBe(0);
  expect(stderr).toContain(name);
});

test("timeout ends an endless program", async () => {
  const { stdout } = await script(openShell(), "echo before; timeout 0.2 sed ':a;ba' <<< x; echo $?");
  expect(stdout).toBe("before\n124\n");
});
