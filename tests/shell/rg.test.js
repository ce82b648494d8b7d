const { likeBash, refusesByName } = require("../support/shell.js");
const files = require("../support/search-tree.js");

likeBash(
  [
    "rg two a.txt; rg -n -i T a.txt; rg -j1 -H one a.txt crlf.txt; rg -v o unended.txt; rg -S three a.txt; rg -S tHree a.txt; rg -wo 'four' a.txt; rg -x one a.txt",
    "rg --sort path TODO .; rg --sort path -n getUser src; rg --sort path -il todo .; rg --sortr path -c o src/; rg --sort path -I two ./src",
    "rg --files --sort path; rg --files --hidden -g '*.js' --sort path; rg --files -g '!src' -g '!*.txt' --sort path; rg --files -0 src/lib; rg --files --max-depth 1 src | sort",
    "rg --files -tjs -t ts | sort; rg --files -T js src | sort; rg --files --iglob '*.MD'; rg --files -g 'src/**/*.{ts,sh}' | sort; rg --files --type-add 'x:*.bin' -tx; rg --files --max-filesize 8 | sort",
    "printf 'node_modules/\\n*.txt\\n!a.txt\\nlib\\n' > .gitignore; rg --files | sort; mkdir .git; for flags in '' src -u -uu --no-ignore-vcs '-g *f.txt'; do echo \"$flags\"; (set -f; rg --files $flags | sort); done",
    "mkdir .git; echo '*.js' > .gitignore; echo '!main.js' > src/.gitignore; echo '*.ts' > .ignore; rg --files | sort; cd src; rg --files | sort; rg --files ../node_modules; rg -c User lib/util.ts",
    "rg -n -C1 two a.txt; rg --sort path -A1 one a.txt crlf.txt; rg -m1 -B1 two a.txt; rg --passthru -n six a.txt; rg --heading -n --sort path getUser src",
    "rg -o 'get(\\w+)' -r '<$1>' src/main.js; rg '(?P<w>\\w+) two' -r '$w!' a.txt; rg --column two a.txt; rg --vimgrep getUser src/main.js; rg -bo two a.txt; rg --trim return src; rg -M10 o src/main.js",
    "rg -c o a.txt empty.txt; rg --count-matches o a.txt; rg -co o a.txt; rg --files-without-match two a.txt empty.txt; rg -q two a.txt; echo $?; rg zzz a.txt",
    "rg -Un 'main.*\\n.*return' src; rg -U --multiline-dotall -o '\\{.*\\}' src/main.js; rg -Uc 'e\\nt' a.txt; rg -F 'main(a' src; rg -e one -e six a.txt; rg -P -o '(?<=get)\\w+' src/main.js",
    "rg --sort path one .; rg one data.bin; rg -a one data.bin; rg -c one data.bin; rg '^one' utf8.txt; rg -io 'éTÉ' utf8.txt; printf '\\xff\\xfea\\0\\n\\0' > wide; rg a wide",
    "echo two | rg two; true | rg two; echo $?; printf '' | rg two; echo $?; rg -n two < a.txt; echo two | rg -H two -; yes | rg y | head -1; x=$(printf '' | rg two); echo \"$x\"",
    "rg two missing a.txt; echo $?; rg '(' a.txt; echo $?; rg 'a\\nb' a.txt; echo $?; rg '(?=a)' a.txt; echo $?; rg -t nope a .; echo $?; rg -L -l getUser . | sort",
    "rg --color always -Hn two a.txt; rg -p --color ansi getUser src/lib; rg --color=never --no-heading --no-config -N one a.txt",
  ],
  { files, needs: ["rg"] },
);

refusesByName([
  ["rg --pre cat a", "--pre"],
  ["rg -U -r b a", "--replace"],
  ["rg --sort created a", "created"],
]);
