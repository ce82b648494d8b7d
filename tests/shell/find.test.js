const { likeBash, refusesByName } = require("../support/shell.js");
const files = require("../support/search-tree.js");

likeBash(
  [
    "find | sort; find src/ link link/ a.txt | sort; find -L link -type f | sort; find -H link -maxdepth 1 | sort; find . -mindepth 2 -maxdepth 2 -type d | sort",
    "for name in '*.js' '[a-c]*' '[!a-r]*' '?.txt' '*.{js,ts}' '.*' 'with\\ *' '[' '[[:upper:]]*'; do find . -name \"$name\" | sort; done; find . -iname 'A.TXT'; find . -path '*/lib/*'",
    "find . -path ./node_modules -prune -o -type f \\( -name '*.js' -o -name '*.ts' \\) -print | sort; find . -name src -prune -o ! -type f | sort; find src -not -name '*.*' -a -type d | sort; find a.txt -false , -print",
    "find . -regex '.*\\.\\(js\\|ts\\)' | sort; find . -regex './[a-z]+1?\\.txt' | sort; find . -regextype posix-extended -iregex '.*/(MAIN|util)\\..{2}' | sort",
    "find . -empty | sort; find . -type f -size -1 ; find . -type f -size +20c | sort; find . -type f -size 1k | sort; find . -type l,d | sort; find . -xtype l; find . -lname 'a*'",
    "for mode in 755 -u+x /111 -644 u=rw,go=r; do find src -type f -perm $mode | sort; done; find . -type f -executable; find src -type f -readable -writable | sort",
    "touch -d '2020-01-02 03:04:05' a.txt; touch -d @$(date -d '36 hours ago' +%s) crlf.txt; for test in '-mtime +1' '-mtime 1' '-mtime +0' '-mmin +60' '! -mmin -60' '! -mtime -1' '! -newer crlf.txt' '! -newermt 2021-01-01'; do echo \"$test\"; find . -type f $test | sort; done; find a.txt -printf '%T@ %TY-%Tm-%Td %TH:%TM %T+ %TT %t\\n'",
    "find src link.txt ! -type d -printf '%p|%P|%f|%h|%H|%d|%s|%m|%M|%y|%Y|%l|%-12f|%5s|%.3f|%%\\t\\101\\n' | sort; find src/ . -maxdepth 0 -printf '%f %h %P\\0'; find src/lib -depth -print0",
    "find src -type f -exec basename {} \\; | sort; find src -name '*.?s' -exec grep -l getUser {} + | sort; find src -type f -exec grep -q TODO {} \\; -print; find a.txt -print -exec echo x{}y \\; -print",
    "find src -name '*.ts' -execdir pwd \\; -execdir echo {} + ; find a.txt -exec false \\; ; echo $?; find a.txt -exec false {} +; echo $?; find a.txt -exec src/run.sh {} \\;",
    "find src -type f -exec sh -c 'mv \"$1\" \"$1.old\"' _ {} \\; ; find . -name '*.txt' -type f -exec sed -i s/one/1/ {} +; find data.bin -exec cat {} \\; > copy",
    "find . -name '*.js' -delete; find . -type d -empty -delete; find link -delete; find src -name lib -delete; echo $?; find . -name src -exec rm -r {} +",
    "find src -type f -print -quit | wc -l; find a.txt -quit; find a.txt crlf.txt -print -quit; ln -s .. src/lib/up; find -L src | sort",
    "for words in missing '-name' '-type x' '( -true' '-true )' '-o' '-name a b' '-exec echo' '-maxdepth x' '-size 1x' '-nope' '-prune -delete' '-exec echo {} {} +'; do find $words; echo $?; done",
    "f() { echo \"got $1\"; }; export -f f; find a.txt -exec bash -c 'f \"$1\"' _ {} \\; ; echo b | xargs -I{} bash -c 'f {}'",
    "printf 'a b\\n\"c d\" e\\\\ f\\n\\n'\"'g'h ''\\n\" > in; xargs < in; xargs -n2 < in; xargs -L1 < in; xargs printf '[%s]' < in; xargs -I% echo '<%>' % < in; xargs -a in -d '\\n' printf '[%s]'; xargs -E b < in",
    "find src -type f -print0 | sort -z | xargs -0 wc -l; printf 'a,b,,c' | xargs -d, -n1; echo ' a  b ' | xargs -i echo {}.; printf 'a\\r\\nb' | xargs; echo a b c | xargs -s 9; echo a | xargs -- echo -n",
    "true | xargs echo none; true | xargs -r echo none; true | xargs -I{} echo none; echo a | xargs -t echo 'b c' 2>&1; seq 8 | xargs -P4 -n1 echo | sort; echo a | X=1 xargs sh -c 'echo $X $0; cat'",
    "seq 2 | xargs -n1 sh -c 'echo $0; exit $((2 - $0))'; echo $?; seq 2 | xargs -n1 sh -c 'echo $0; exit 255'; echo $?; echo a | xargs nope; echo $?; echo a | xargs sh -c 'exit 127'; echo $?; echo \"a 'b\" | xargs; echo $?; xargs -n0 </dev/null",
    "seq 100000 | xargs echo | wc; yes | xargs -n1 echo 2>/dev/null | head -2; echo src | xargs -I{} sh -c 'cd {}; x=1'; echo \"$x\"; ls a.*; echo a.txt | xargs xargs -a",
  ],
  { files },
);

refusesByName([
  ["find -ok echo ';'", "-ok"],
  ["find -printf %Z", "%Z"],
  ["xargs -p", "-p"],
]);
