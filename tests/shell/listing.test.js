const { ROOT, fill, likeBash, openShell, script } = require("../support/shell.js");
const { files } = require("../support/shell-project.js");

likeBash(
  [
    "ln -s src/api d; ln -s d/users.js u; ln -s no x; ln -s loop loop; for f in '' -f -e -m; do for p in u d/.. x no/no .env .env/ .env/x loop . '' d/; do readlink $f \"$p\"; echo $?; done; done; readlink -n u; readlink u d",
    "ln -s src/api d; realpath . d d/../x; realpath -s d d/../x; realpath -m no/../a/b; realpath no/no; echo $?; realpath -e no; echo $?; realpath --relative-to=src d docs . src; realpath --relative-base=src d docs; realpath -m /a/b/../c; realpath /dev/null; realpath -q no/no",
    "basename a/b.txt .txt; basename /; basename ''; basename a//; basename -s .js a/b.js c.js; basename -a a/b c/d; basename .js .js; basename a-x -x; basename -- -a; basename a b c; basename; dirname a a/b /a / '' a/b/ a//b// //a; dirname -z a/b; dirname",
    "stat -c '%n %s %a %A %F %h %B %f %N' .env test/empty.test.js; ln -s .env l; stat -c '%N %F %s %a' l; stat -Lc %s l; stat --printf '%-10n|%5s|%04a\\t%%\\n' .env; touch -t 202001010000 a; stat -c '%.3Y %#a %y' a; stat --format=%s nope .env",
    "du -b data/*; du -ch --apparent-size logs/*; du -a --inodes src | sort -k2; du --inodes -d1 --exclude=node_modules --exclude='*.log' | sort -k2; du -sc --inodes src/ src/api; du -Sx --inodes src; du -s nope",
    "ls; ls -a; ls -A src; ls -R; ls -F . scripts; ls -p; ls -d . src */; ls -r src; ls -S data; ls -X data; ls -m . src; ls src nope .env docs; echo $?; ls -Ra test cache; ls -Q docs; ls --group-directories-first; ls -I '*.js' src; ls --color=never -1 src/; ls -R src/; ls ''; echo $?; ls nope src; ls cache; ls -R .env",
    "ln -s src d; ln -s no x; ln -s .env f; ls d; ls -d d; ls -F d x f; ls -F; ls -p; ls x; ls d/; ls -RL d; touch -ht 202001010000 d x f .env; ls -goF d x f; ls -goL f; ls -L x",
    "touch -t 202003040506.07 data/*; for f in -go -goh -goSr '-go --full-time' '-go --time-style=long-iso' '-go --time-style=+%s' '-go --block-size=K'; do ls $f data/*; done; ls -l cache; ls -la src | awk 'NR > 1 { print $1, $9 }'",
    "touch -t 202001010000 a10; touch -t 202101010000 a9; touch -t 201901010000 a1; ls -t a*; ls -tr a*; ls -v a*; ls --sort=time a*",
  ],
  { files },
);

likeBash(
  [
    "tree; tree -a -I 'node_modules|*.log' --dirsfirst; tree -L 1; tree -d; tree -fi src; tree src docs; tree --noreport -F scripts",
    "tree -P '*.js' --prune; tree -r src; tree -f src/; tree --gitignore; tree -I src/ -L 1; tree -L 0",
    "ln -s src d; ln -s no x; ln -s .env f; touch é; tree -L 1; tree -d; LC_ALL=C.UTF-8 tree; tree --charset=utf-8 docs",
  ],
  { files, needs: ["tree"] },
);

test("owners and blocks, which the store lacks, are those of one user's ordinary disk", async () => {
  const workspace = openShell();
  await fill(workspace.fs, ROOT, { "d/e/f": "x".repeat(5000) });
  const { stdout } = await script(
    workspace,
    `du -h d; ls -l --time-style=+- d; [ "$(stat -c %U:%u d)" = "$USER:$UID" ] && echo mine`,
  );
  expect(stdout).toBe("12K\td/e\n16K\td\ntotal 4\ndrwxr-xr-x 2 guest guest 4096 - e\nmine\n");
});

test("above the root, ls shows only the ways down", async () => {
  const workspace = openShell();
  await fill(workspace.fs, "/", { "workspace/a": "", "private/b": "" });
  expect((await script(workspace, "ls /; ls ..; ls /private")).stdout).toBe("tmp\nworkspace\n".repeat(2));
});

test.each([
  ["ls -u", "'-u'"],
  ["ls --color=always", "'--color'"],
  ["stat -c %C .", "'%C'"],
  ["du --time", "'--time'"],
  ["tree -J", "'-J'"],
])("%s is refused by name", async (command, name) => {
  const { exitCode, stdout, stderr } = await script(openShell(), command);
  expect([exitCode > 0, stdout]).toEqual([true, ""]);
  expect(stderr).toContain(name);
});
