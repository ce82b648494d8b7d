const { likeBash, refusesByName } = require("../support/shell.js");
const files = require("../support/search-tree.js");

likeBash(
  [
    "grep two a.txt; grep -n -i t a.txt crlf.txt; grep -hv o a.txt unended.txt; grep -Hc two a.txt; grep -c zzz a.txt",
    "grep -w four a.txt; grep -ow 'four\\w*' a.txt; grep -x 'one' a.txt crlf.txt; grep -wn -e '.6' -e t a.txt; grep -xc '' a.txt",
    "grep -n -A1 -B2 -e four -e nine a.txt; grep -1 two a.txt crlf.txt; grep -n2 six a.txt; grep -A0 two a.txt; grep -C1 --no-group-separator two a.txt",
    "grep -m1 -A2 o a.txt; grep -m2 -c o a.txt; grep -m0 o a.txt; grep -vm2 o a.txt; grep -C1 --group-separator=== -n two a.txt",
    "grep -ob 'o[a-z]' a.txt; grep -b two a.txt; grep -o 'x*' a.txt; grep -ov o a.txt; grep -on -A1 two a.txt; grep -oc o a.txt",
    "grep -l two *.txt; grep -L two *.txt; grep -lZ one a.txt crlf.txt; grep -Zc one a.txt crlf.txt; grep -L one a.txt",
    "grep -rn TODO . | sort; grep -ri todo | sort; grep -r two src/; grep -r one a.txt; grep -rh getUser link | sort",
    "grep -rl '' --include='*.js' --include=*.md --exclude-dir={node_modules,.hidden} . | sort; grep -rl o --exclude='*.txt' --exclude-dir='.*' | sort",
    "grep -rl o --include='*.[jt]s' --exclude='m*' src; grep two --exclude='a.*' a.txt crlf.txt; grep -rc TODO --exclude-dir=lib/ src | sort",
    "grep -Rl getUser . | sort; ln -s .. src/lib/up; grep -Rl getUser src | sort",
    "grep two missing a.txt; echo $?; grep -q two missing a.txt; echo $?; grep two src; echo $?; grep -d skip two src; echo $?; grep -c two src",
    "grep -s two missing; echo $?; grep -q zzz a.txt; echo $?; grep -f /dev/null a.txt; echo $?; grep -vcf empty.txt a.txt",
    "grep one data.bin; grep -c one data.bin; grep -a one data.bin; grep -I one data.bin; echo $?; grep -l one data.bin; grep -rIL one . | sort",
    "grep caf latin1.txt; grep -o 'f.' latin1.txt; grep -c 'two$' crlf.txt; grep two unended.txt; grep -nP '[^\\x00-\\x7F]' *.txt; grep -c $'\\r' crlf.txt",
    "export LC_ALL=C.UTF-8; grep -oi 'é.' utf8.txt; grep -o '[[:upper:]]\\w*' utf8.txt; grep one latin1.txt; grep two latin1.txt; grep -a one latin1.txt",
    "printf 'a\\0b\\nc\\0' | grep -z b; echo one | grep -H --label=in one; echo one | grep one - a.txt; grep -Fxf <(echo one) a.txt; echo one | grep -f - a.txt",
    "echo 'a+b a{1} (x) a|b *s ^ $ aab' > f; for p in 'a+b' 'a\\+b' 'a{1}' 'a\\{2\\}' '(x)' 'a|b' 'x\\|b' '*s' ' ^ \\$' '\\(a\\)\\1' '\\<a.\\>' '[]x[]' '^*' 'a\\?b' '[^ -z]' '[\\(]'; do grep -o -- \"$p\" f; echo $?; done",
    "echo 'abcd a{ x) foo.bar 12-345 abab' > f; for p in 'a|ab|abc' '(a|ab)(c|bcd)?' 'a{' 'x)' '[0-9]{2,}' '[0-9]{,2}-' '(ab)\\1' '\\bfoo\\.\\w+' '[[:digit:]-]+' 'a.+?b' '(|a)b' '\\S+\\s'; do grep -oE -- \"$p\" f; echo $?; done",
    "for p in '\\(' '[a' 'a\\{1' '\\1' '[[:nope:]]' '[:space:]' '[z-a]' 'a\\'; do grep \"$p\" a.txt; echo $?; done; grep -E '(' a.txt; grep -EF a a.txt; echo $?; grep",
    "grep -oP 'function \\K\\w+' src/main.js; grep -oP '(?<=get)\\w+(?=\\()' src/main.js; grep -oP '\\(.*?\\)' src/main.js; grep -Pzo '(?s)\\{.*\\}' src/main.js; grep -P '\\d$' a.txt; grep -oP 'b\\) {' src/main.js; grep -oP '\\Q+ g\\E|,\\h[^][]' src/main.js",
    "grep -F -e . -e '(' a.txt; fgrep -c '.' a.txt; egrep 'one|six' a.txt; grep \"$(printf 'one\\nsix')\" a.txt; echo -3 | grep -e -3; echo -v | grep -- -v; grep -Fiw three a.txt",
    "grep --color=always -Hn -A1 two a.txt; grep --color=auto --line-buffered --regexp=one --max-count 1 a.txt; grep --colour=always -o e a.txt",
    "yes | grep y | head -1; yes | grep -m2 y; yes | grep -q y; seq 200000 > big; grep -c 7 big; grep -n '^199999$' big; seq 3000 > some; grep -cFxf some big",
  ],
  { files },
);

refusesByName([
  ["grep -T a", "-T"],
  ["grep --color=pink a", "pink"],
]);
