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
    `yes | awk '{ print }' | head -1; yes | awk 'NR == 3 { exit } 1'; awk 'BEGIN { while (1) print 1 }' | head -1`,
    `awk 'function f(n) { return n ? 1 + f(n - 1) : 0 } BEGIN { print f(2000); for (; i < 12; i++) printf "%1000000s", i }' | md5sum`,
    `awk 'BEGIN{"yes"|getline x; print x; close("yes"); "exit 3"|getline; print close("exit 3"); "echo 1 2"|getline; print $2,NF,NR}'`,
    `awk 'BEGIN{while(("seq 3"|getline x)>0)s+=x; print s; while("seq 2"|getline>0)print; print (getline x < "nope")}'`,
    `awk 'BEGIN{print 1/3, 1e6, 1e16, 2^53, 0.1+0.2, -0, 1e-5, 100000000000000000000, 3.0, 1e300*1e300, 010, 0x1f, "0x1f"+0, -2^2, 2^3^2, 2^-1, 7%3, -7%3, 1-1-1, !0+1}'`,
    String.raw`awk 'BEGIN{printf "%5.2f|%-5d|%05d|%x|%o|%e|%g|%c%c|%5s|%.2s|%%|%+d|%i|%*d|%#x|%.3d|%G|%5%|%z\n",3.14159,42,-42,255,8,12345.678,1e-5,65,"hello","ab","xyz",5,3.9,4,7,255,5,1e-10}'`,
    String.raw`awk 'BEGIN{printf "%d %s\n", 1}'; echo $?; awk 'BEGIN{printf("%d %d %s\n", "12abc", -0.5, 1e6); printf "%\047d\n", 1234567}'`,
    `awk 'BEGIN{s="hello"; print substr(s,0,2) "|" substr(s,-1,3) "|" substr(s,2) "|" substr(s,1.5,2.5) "|" substr(s,2,-1) "|" substr(s,9) "|" substr(s,0) "|" substr(s,2.6,1.6); print index(s,"l"), index(s,""), length s}'`,
    `echo 'a b  c' | awk '{$5="e"; print; print NF; NF=2; print; $0="x y z"; print $NF, $(NF-1); $1=""; print; NF++; print $0 "|"; i=1; print $i++, i; print $++i}'`,
    String.raw`echo 'a:b|c.d' | awk -F'|' '{print $2}'; echo a.b | awk -F. '{print $2}'; printf 'a\tb c\n' | awk -F'\t' '{print $2}'; echo 'a[b]c' | awk -F'[][]' '{print $2}'; echo 'a, b' | awk -F', *' '{print $2}'; echo abc | awk -F '' '{print $2}'; echo 'a|b' | awk -F'\\|' '{print $2}'; echo atb | awk -Ft '{print $1}'`,
    String.raw`printf '\n\na b\nc\n\n\nd:e\nf\n' | awk -v RS= -F: '{print NR, NF, $2}'; printf 'a1b22c' | awk -v RS='[0-9]+' '{print $0, RT}'; printf 'a\nb\n' | awk -v RS='^$' '{print length}'; printf 'a\r\nb\r\n' | awk -v RS='\r?\n' 1`,
    `echo 'a,"b,c",,d' | awk -v FPAT='([^,]*)|("[^"]+")' '{print NF, $2, $4}'; echo abcdef | awk -v FIELDWIDTHS='2 1:2 *' '{print $1,$2,$3}'`,
    String.raw`awk 'BEGIN{s="abc"; gsub(/x*/,"-",s); print s; s="abc"; gsub(/b*/,"X",s); print s; s="a.b"; gsub(".","[&]",s); print s; s="a"; sub(/a/,"\\&\\\\&",s); print s; s="a\\b"; gsub(/\\/,"\\\\",s); print s; s="a\"b"; gsub(/"/,"\\\"",s); print s; s="aaa"; gsub(/^a/,"",s); print s;  s="a\\b"; gsub(/\\/,"\\\\\\\\",s); print s}'`,
    String.raw`awk 'BEGIN{print gensub(/(a)(b)/,"\\2\\1\\0&","g","abab"), gensub(/a/,"X",2,"aaa"); print match("foobar",/o+/), RSTART, RLENGTH; match("k=v",/(\w)=(\w)/,m); print m[2], m[2,"start"]; print match("a",/z/), RLENGTH}'`,
    `awk 'BEGIN{n=split("c a b",a); asort(a); print a[1] a[2] a[3]; b["z"];b["y"]; asorti(b,c); print c[1], length(c); delete b; print length(b); print split("a1b",d,/[0-9]/,e), e[1], split("",f), split("abc",g,""), split(" a  b ",h," "), split("a.b",i,".")}'`,
    `awk 'BEGIN{a["x"]=3;a["y"]=10;a["z"]=1; PROCINFO["sorted_in"]="@val_num_desc"; for(k in a)print k; PROCINFO["sorted_in"]="c"; for(k in a)print k} function c(i,v,j,w){return v-w}'`,
    `awk 'BEGIN{a[1][2]=3; a[1][4]=5; for(i in a)for(j in a[i])print i,j,a[i][j]; b[1,2]=1; if((1,2) in b)print "y"; for(k in b){split(k,p,SUBSEP);print p[2]} print length(a[1]), isarray(a[1]), !(3 in b); c[10];c[9];c[1]; for(k in c)print k, (k<5)}'`,
    `awk 'function f(a){a[1]=2} function g(b, l){f(b); f(l); return l[1]} BEGIN{print g(x), x[1]}'; awk 'BEGIN{x=1;x[1]=2}'; echo $?; awk 'BEGIN{nope()}'; echo $?`,
    `awk 'BEGIN{print strftime("%F %T %j",86400*365,1), mktime("2024 02 30 1 2 3"), (systime()>0), strtonum("0x10"), and(6,3), xor(1,3), lshift(1,4), toupper("a"), int(-3.7), exp(1), typeof(1)}'`,
    `echo '10 9 abc 1e1 +5 .5' | awk '{print ($1>$2), ($1>"9"), ($3>1), ($1==$4), ($5==5), $6+0, (x==0), (x==""), ($7==0), ($7==""), !$3, $1$2, $1 -1, $1" "-1}'`,
    `seq 5 | awk 'NR==2{getline; print; getline x; print x, NR; next} {print "r" $0} END{print $0, NR}'; seq 3 | awk '{print > "o" $1 ".txt"} END{close("o1.txt"); while((getline l < "o1.txt")>0) print l}'`,
    `seq 3 | awk 'BEGIN{print "h"} {print | "sort -r"} END{print "t"}'; seq 3 | awk '{print | "sort -r"} END{close("sort -r"); print "t"}'`,
    `awk 'BEGIN{do{i++; if(i==2)continue; if(i>3)break; print i}while(1); for(;;){break}; if(0)print 1;else if(1)print 2;else print 3; switch("b"){case "a":print 1;case /b/:print 2;case 3:print 3;break;default:print 4}}'`,
    String.raw`printf 'a/b\n{x}\na+b\nA b\n' | awk '/a\/b/||/[/]/{print 1} /{/{print 2} /^{x}$/{print 3} /a\+b/{print 4} /[\[\]+]/{print 5} /\yb\y/{print 6} /^[[:upper:]]\s/{print 7} $0~"^a{1}"{print 8} !/a/{print 9} /[^\/]+\.?$/{print 0}'`,
    `echo Abc | awk 'BEGIN{IGNORECASE=1} /abc/'; awk 'BEGIN{OFMT="%.2f"; CONVFMT="%.1f"; x=3.14159; print x, x ""; print(1)(2); print (1,2); print 1,2 > "/dev/stdout"; print (1>2)?"a":"b"; a=b=2; a^=3; a%=5; print a}'`,
    `seq 2 >a; seq 3 >b; awk 'FNR==2{nextfile} {print FILENAME, ARGIND} ENDFILE{print "e"}' a b; awk '{print v}' v=1 a v=2 b; awk 'BEGIN{ARGV[1]="b"}END{print NR}' a; awk 'BEGIN{exit 3}END{print "e"}'; echo $?; awk '' a; awk 'END{print NR}' nope a; echo $?`,
    String.raw`printf 'BEGIN {\n # c\n if (1 &&\n 2)\n  print "a",\n "b"\n else\n  print 2\n x = 1 \\\n + 2\n for (i=0;i<1;i++)\n {\n print x }\n}\n/a/,\n/b/\n{ n++ }\nfunction f(a,\n b)\n{ return }\n' >p; echo a | awk -f p`,
    String.raw`echo 'a b' | awk '{print length() length($1) length; x = $1 ~ /a/ ? "y" : "n"; print x; print $1=="a" && n++ == 0; print -$2, - - 1; c[$1]+=2; print c["a"]/2/1; printf "%s\n", $1 > "/dev/stderr"}'`,
    `yes | awk '{ print | "cat" }' 2> /dev/null | head -1; seq 9999 | awk '{ print | "sort -rn | head -1" } END { c = "read x; exit 3"; print | c; print close(c) }'`,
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

test("timeout ends an endless program, and keeps its output", async () => {
  const { stdout } = await script(openShell(), "timeout 1 awk 'BEGIN { print 1; while (1) {} }'; echo $?");
  expect(stdout).toBe("1\n124\n");
});

test("endless recursion meets the memory limit", async () => {
  const { error } = await script(openShell({ maxMemoryMb: 64 }), "awk 'function f() { f() } BEGIN { f() }'");
  expect(error.code).toBe("ERR_MEMORY_LIMIT");
});
