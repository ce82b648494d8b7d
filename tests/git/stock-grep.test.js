const { refused, run, sh, table } = require("../support/git-twins.js");

const BASE = String.raw`
  mkdir -p d/e; seq 1 30 > numbers; printf 'foo\0bar\n' > binary; ln -s foo link; echo ignored > .gitignore
  printf '%s\n' 'foo(a) + bar' 'Foo_bar foobar' '' 'a|b a+ a{2} aa *x ^y$ [z]' 'ÉCOLE école' 'abab -x \ t' > text
  printf 'foo\r\nlast foo' > d/crlf.js; echo foo > 'd/e/é x.js'; echo foo > gone; save first
  echo 'foo staged' >> d/crlf.js; git add d; echo 'foo unstaged' >> text; rm gone; echo foo | tee new > ignored`;

const each = (start, rest) => rest.split(/ *[;\n] */).map((words) => `${start} ${words}`);

table(BASE, {
  "what is printed": each(
    "grep",
    `foo; -n foo; -in FOO; -l foo; -L foo; -c foo; -hc foo; -hn foo; -q foo; -q none; none; -v foo text; -w foo; -ow foo
     -on 'fo*'; -lz foo; -nz foo; -I foo; -IL foo; -a foo; -m1 foo; -e foo -e 12; -o -e foo -e foobar; -- -x; -e -x; -c ''
     -cv 1; -lc foo; -i école; -nC1 '[15]0'; -IA2 -e 10 -e 12 -e foo; -B2 -n 3; -1 -Ih foo; -A0 foo; -m1 -A3 1`,
  ),
  "where it looks": [
    ...each("grep foo", "HEAD; HEAD main -- d; -- '*.js'; d text; ':!d'; -- missing; missing; missing --"),
    ...each("grep", "--cached foo; --untracked foo; --cached foo HEAD; -c foo HEAD d/e"),
    ...["foo", "foo HEAD", "foo ..", "--full-name foo"].map((words) => run(`grep ${words}`, { cwd: "d" })),
    "grep",
  ],
  "basic expressions": each(
    "grep -o",
    String.raw`'foo(a)'; 'a|b'; 'a\|ab\|bar'; 'a+'; 'a\+'; 'a{2}'; 'a\{2\}'; '\(ab\)\1'; '*x'; ' ^y$ '; '^foo'; 'foo$'; 'foo.$'
      '\<bar'; 'foo\b'; '\w\+'; '[[:upper:]]\+'; '[]z[]'; '[\]'; '[^a-z ]'; '\s-'; '\(^a\|r$\)'; '\('; '['; 'a\'; 'o**'; '\-x'`,
  ),
  "extended expressions": each(
    "grep -oE",
    String.raw`'foo\(a\)'; 'foo|foobar'; '(a|ab)(b|bab)?'; 'a{2}'; 'o{,1}b'; 'o+?'; 'a)'; '(a'; '*x'; 'a{'; '\^y\$'; '^.{3}$'`,
  ),
  "fixed strings and Perl's expressions": [
    ...each("grep -F", "'a|b'; -i 'FOO(A)'; '[z]'; -w bar"),
    ...each(
      "grep -oP",
      String.raw`'^\d{2}$'; 'fo+?'; '(?<=foo)bar'; '(?i)FOO\b'; '\Q(a)\E'; '\-x'; '[\w\-]+ \\'; 'z]'`,
    ),
    refused(String.raw`grep -P 'foo\Kbar'`, "not supported"),
    refused("grep -e a --and -e b", "--and"),
  ],
  "settings and attributes": [
    sh(
      "git config grep.lineNumber true; git config grep.patternType extended; echo '*.js binary' > .gitattributes",
    ),
    "grep 'fo+'",
  ],
  "in a conflict": [
    sh("save second; git checkout -qb side HEAD~; echo foo side >> text; save side; git merge main || true"),
    "grep foo",
    "grep --cached foo",
  ],
});
