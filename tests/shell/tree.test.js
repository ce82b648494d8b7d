const { ROOT, fill, likeBash, openShell, script } = require("../support/shell.js");
const { files } = require("../support/shell-project.js");

likeBash(
  [
    "cp README.md a; cp scripts/greet.sh b; chmod 600 a; cp scripts/greet.sh a; chmod 777 b; cp b c; cp -p b d; cp .env b",
    "cp README.md README.md; echo $?; cp README.md .; echo $?; cp README.md src/../README.md; echo $?",
    "ln -s README.md l; cp README.md l; echo $?; cp l README.md; echo $?; cp -P l README.md; echo $?; cp -a l README.md; echo $?; cp -f l README.md; echo $?;  cp --remove-destination l README.md; echo $?",
    "ln -s README.md l; cp --remove-destination README.md l; echo $?",
    "ln -s README.md l; mv l README.md; echo $?; mv README.md l; echo $?",
    "ln -s README.md l; ln -s README.md m; cp -a l m; echo $?; mv l m; echo $?; cp -a m m; echo $?",
    "cp -r src/. src; echo $?; cp -r src .; echo $?; cp -rT src src; echo $?",
    "cp -r src/api/. src; cp -r src/ cache/; cp -r test/. cache; cp -rT docs cache; cp -r src new/; cp -r logs/ n2",
    "cp README.md nodir/; echo $?; cp README.md nodir/x; echo $?; cp README.md .env/; echo $?; cp README.md/ x; echo $?; cp src x; echo $?; cp -r src .env; echo $?; cp -T .env src; echo $?",
    "cp README.md .env nope; echo $?; cp nope .env cache; echo $?; cp; echo $?; cp a; echo $?; cp '' x; echo $?; cp .env ''; echo $?; cp -r '' x; echo $?",
    "touch -d 2020-01-01 .env; cp -u .env README.md; cp -p .env a; cp .env b; cp -a .env c; stat -c %y a c; [ b -nt a ] && echo newer; cp -uv README.md .env",
    "touch -d 2020-01-01 src src/api; chmod 700 src/api; cp -a src a; cp -r src b; stat -c '%Y %a' a a/api; chmod 777 src; cp -r src c; cp -rp src d",
    "ln -s util.js src/l; ln -s api src/d; ln -s nope src/x; cp -r src a; cp -a src b; cp -rL src c; echo $?; cp -r src/d e; cp -r src/d/ f; cp -rH src/d g; cp src/l h; cp -d src/l i; cp -a src/. b",
    "ln -s nope x; cp .env x; echo $?; cp -f .env x; echo $?; cp x y; echo $?; cp --remove-destination .env x",
    "ln -s . src/self; cp -rL src a; echo $?",
    "cp src/api/users.js src/users.js; echo x >> src/users.js; cp src/users.js src/api/users.js cache; echo $?; mv src/users.js src/api/users.js logs; echo $?; cp .env .env cache; echo $?",
    "cp -b .env README.md; cp -bv config.yaml README.md; cp --backup=numbered .env README.md; cp -bv .env README.md; cp -S .bak .env package.json; mv -bv .env config.yaml; cp -b config.yaml~ config.yaml; echo $?",
    "cp --parents src/api/users.js docs/windows.txt cache; cp -v --parents src/api/orders.js logs/; cp -r --parents src/api test; cp --parents .env nope; echo $?",
    "cp /dev/null .env; cp /dev/null n; cp README.md /dev/null; echo hi | cp /dev/stdin x;  cp <(echo a) y; rm x y",
    "cp --preserve=mode,timestamps scripts/greet.sh a; cp --no-preserve=mode scripts/greet.sh b; cp --preserve .env c; cp -- .env -x; cp .env -v y",
    "mv src src; echo $?; mv src src/api; echo $?; mv .env .env; echo $?; mv .env .; echo $?; mv src .; echo $?; mv . x; echo $?; mv src/.. x; echo $?; mv src/. x; echo $?; mv src/api/.. cache; echo $?",
    "mv .env nodir/; echo $?; mv .env/ x; echo $?; mv src/ new/; mv docs .env; echo $?; mv -T .env docs; echo $?; mv -T docs data; echo $?; mv -T docs cache; mv '' x; echo $?; mv .env ''; echo $?",
    "mkdir -p a/src/x; mv src a; echo $?; mv a/src/x a/src/y; ln -s src l; mv .env l; mv l m; mv m/ n; echo $?; mv -T config.yaml m",
    "t=$(mktemp -d); chmod 700 src/api; touch -d 2020-01-01 src/util.js; ln -s util.js src/l; mv src $t; mv .env scripts/greet.sh $t/; ls -A $t; mv $t/src back; mv $t/.env README.md; mv $t/greet.sh .; stat -c %Y back/util.js; ls -A $t; rmdir $t",
    "t=$(mktemp); cat config.yaml > $t; mv $t package.json; t=$(mktemp); echo a > $t; cp $t .env; rm $t",
    "ln -s src l; ln -s ../data docs/d; rm -rf l docs; ln -s nope x; rm x; rm -f nope .env/x; echo $?; rm .env/; echo $?; rm -rf .env/; echo $?; ln -s src m; rm m/; echo $?",
    "rm -rv node_modules/ .env; rm -v nope README.md; echo $?; rm -r -- test; rm -R logs/; rm -rf ./*.json; rm -dv cache",
    "mkdir a a/b; mkdir a; echo $?; mkdir x/y; echo $?; mkdir -p .env; echo $?; mkdir -p .env/x; echo $?; mkdir -pv p/q/r/ a/b; mkdir -m 700 m; mkdir -pm 750 n/o; mkdir -m go-w,o-r s; mkdir -p ''; echo $?; mkdir -p . .. u/../v; mkdir -v w/; mkdir -p /tmp; echo $?",
    "mkdir -p a/b/c; rmdir a; echo $?; rmdir -pv a/b/c; rmdir .env nope cache/; echo $?; rmdir --ignore-fail-on-non-empty src; echo $?; mkdir src/e; rmdir -p src/e; echo $?; rmdir .; echo $?; mkdir e; ln -s e l; rmdir l l/; echo $?",
    "touch a 'b c'; touch -c n; touch no/x; echo $?; touch -t 202001021304.05 a; touch -r a src; touch -t 9901021304 .env; stat -c %y a src .env; touch -a .env;  stat -c %Y .env; ln -s t l; touch l; touch -h -t 202001010000 l; stat -c %Y l; touch x/; echo $?; touch -t 1 q; echo $?; touch ''; echo $?",
    "touch -d '2020-01-02 03:04:05' a; touch -d 2020-01-02T03:04:05Z b; touch -d @1500000000 c; touch -d '3 days ago' d; touch -d yesterday e; TZ=JST-9 touch -d '2020-01-02 03:04' f; touch -r a -d '+1 hour' g; touch -d 1960-01-01 h; stat -c %y a b c f g h; ls -t d e a; touch -d junk z",
    "chmod +x .env; chmod -x scripts/greet.sh; chmod u=rw,go= README.md; chmod -R go-rX src; chmod -v 4755 config.yaml; chmod -c g=u,o+t package.json; chmod -Rv a+rwX node_modules; chmod --reference=README.md data/old.txt; chmod 999 .env; echo $?; chmod u+q .env; echo $?; chmod 644 nope; echo $?; chmod -f 644 nope; echo $?; chmod 644; echo $?; chmod =r data/new.txt; chmod u+x-w data/sales.csv; stat -c %A config.yaml package.json",
    "ln -s ../.env src/l; chmod -R 700 src; ln -s README.md m; chmod 600 m; ln -s no x; chmod 600 x; echo $?",
    "ln -s .env a; ln -s README.md a; echo $?; ln -sf README.md a; ln -s src d; ln -sf docs d; ln -sfn docs d; ln -sfT data d; ln -sv src/util.js; ln -s ../.env ../README.md cache; ln -srv data/old.txt src/api/; ln -sf .env .env; echo $?; ln -sfT .env src; echo $?; ln -st logs ../.env; ln -sbv .env config.yaml; ln -sfn .env cache; ln -s x no/y; echo $?; ln -s src/ e; ln -sf x .gitignore/; echo $?",
    "mktemp -d a.XXXX | wc -c; stat -c %a a.*; rmdir a.*; f=$(mktemp -p cache --suffix=.json); echo $f | cut -c1-10,21-; stat -c %a $f; rm $f; TMPDIR=cache mktemp -ut x.XXX | wc -c; mktemp aXX; echo $?; mktemp -u aXXX.txt | wc -c; mktemp no/XXX; echo $?; TMPDIR=cache mktemp -u | cut -c1-10; TMPDIR=/tmp mktemp -u --tmpdir fooXXX | cut -c1-8",
    "cp -n README.md .env 2>/dev/null; cp -rn src/. test; cp -v .env x; cp -rv node_modules cache/; cp -vt cache .env README.md",
    "echo n | cp -i .env README.md; echo y | cp -i .env config.yaml; mv -i .env package.json </dev/null; printf 'y\\nn\\n' | rm -i logs/*; yes | rm -ri src",
    "mv -n .env README.md 2>/dev/null; mv -v .env x; mv -vt cache x config.yaml; mv -v src logs/; mv nope test cache; echo $?; mv -nf README.md docs/windows.txt",
    "t=$(mktemp -d); mv src $t/; mkdir -p src/x; mv src $t; echo $?; mv $t/src .; echo $?; mv .env $t/no/; echo $?; ls $t/src; rm -r $t",
    "for p in . src/. src/.. ./ ''; do rm -rf \"$p\"; echo $?; done; rm ''; echo $?; rm; echo $?; rm -f; echo $?; rm -f src; echo $?; rm -d src cache",
  ],
  { files },
);

async function inProject(source, options) {
  const workspace = openShell(options);
  await fill(workspace.fs, ROOT, { ...files, link: { link: "src" } });
  return script(workspace, source);
}

test.each([
  ["ln .env hard", "hard links are not supported"],
  ["cp -l .env hard", "'-l'"],
  ["cp --preserve=xattr .env copy", "'xattr'"],
  ["mv --exchange .env README.md", "'--exchange'"],
  ["rm -rf /", "dangerous"],
  ["rm -rf --no-preserve-root /", "'--no-preserve-root'"],
  ["rm -rf ..", "refusing"],
  ["rm -rf /workspace", "Permission denied"],
  ["rm -rf link/", "it is a link"],
  ["ln -sf /outside .env", "Permission denied"],
  ["mv .env /outside", "Permission denied"],
  ["mv -bT . cache", "cannot move"],
  ["ln -sb /outside .env", "Permission denied"],
])("%s is refused and changes nothing", async (command, reason) => {
  const state = "$(ls -AlR --time-style=+; cat .env)";
  const { stdout, stderr } = await inProject(
    `was=${state}; ${command}; echo $?; [ "$was" = "${state}" ] && echo same`,
  );
  expect(stdout).toBe("1\nsame\n");
  expect(stderr).toContain(reason);
});

test("a directory that is copied into itself is copied once", async () => {
  const { stdout, stderr } = await inProject("cp -r src/api src/api/copy; echo $?; ls src/api/copy");
  expect(stdout).toBe("1\norders.js\nusers.js\n");
  expect(stderr).toContain("into itself");
});

test("mkdir -p of what exists needs no right to write", async () => {
  const { stdout, stderr } = await inProject("mkdir -p src/api; echo $?; mkdir -p src/new", {
    access: "read",
  });
  expect(stdout).toBe("0\n");
  expect(stderr).toBe("mkdir: cannot create directory 'src/new': Read-only file system\n");
});
