// tar, gzip, zip, base64 and the checksums, judged by the real tools.
const { execFileSync } = require("node:child_process");
const disk = require("node:fs");
const { join } = require("node:path");
const { gzipSync } = require("node:zlib");
const { newDirectory } = require("../support/directories.js");
const { bytesOf } = require("../support/files.js");
const { ROOT, expectLikeBash, fill, likeBash, openShell, script, testWith } = require("../support/shell.js");

const blob = Buffer.from(Array.from({ length: 70_000 }, (_, n) => (n * 151 + (n >> 8)) & 255));
const files = {
  blob,
  "a.txt": "one\r\ntwo",
  "d/run.sh": { content: "#!/bin/sh\n", mode: 0o755 },
  "d/secret": { content: "x".repeat(500), mode: 0o600 },
  "d/link": { link: "run.sh" },
  "d/empty": null,
  "d/sub/café b.log": "log\n",
  [`d/sub/${"long".repeat(40)}`]: "",
};
const TAR = "tar --sort=name --owner=root --group=root --mtime=@1700000000";

describe("checksums and base64", () => {
  likeBash(
    [
      "for c in md5sum sha1sum sha256sum sha512sum; do $c blob - <a.txt; $c --tag a.txt; $c -b a.txt; done",
      "md5sum missing d a.txt; echo $?; echo >'a\\b'; md5sum 'a\\b' | tee s; md5sum -c s; md5sum -z a.txt",
      "sha256sum blob a.txt >s; sha256sum -c s; echo >>blob; for f in --quiet --status -w; do sha256sum -c $f s; echo $?; done",
      "md5sum --tag blob a.txt >s; rm blob; md5sum -c s; echo $?; echo junk >>s; md5sum -c --ignore-missing s; echo $?; md5sum -c --ignore-missing --strict s; echo $?; md5sum -c a.txt",
      "base64 blob | tee b | base64 -d | cmp - blob; base64 -w0 a.txt; base64 -w 4 a.txt; base64 </dev/null; yes | base64 | head -1",
      "for t in YQ== YQ YWI YQ==Yg== YWJjZ 'YW Jj' YQ= =; do echo \"$t\" | base64 -d; echo \" $?\"; done; echo 'YW*Jj' | base64 -di",
    ],
    { files },
  );
});

describe("gzip", () => {
  likeBash(
    [
      "gzip <blob | gunzip | cmp - blob; gzip -9 blob d/secret; ls . d; zcat blob | md5sum; gunzip blob.gz d/secret",
      "touch -t 202009131226.41 a.txt; gzip -k a.txt; gzip a.txt; echo $?; gzip -f a.txt; gzip a.txt.gz; echo $?; gzip -d a.txt.gz; stat -c %Y a.txt",
      "gzip missing; echo $?; gzip d; echo $?; gzip d/link; echo $?; gunzip a.txt; echo $?; zcat a.txt; echo $?; zcat -f a.txt",
      "gzip -c a.txt a.txt >x.gz; zcat x.gz; head -c 9 /dev/zero >>x.gz; gzip -t x.gz; echo $?; echo junk >>x.gz; zcat x.gz; echo $?; rm x.gz",
      "gzip -c blob | head -c 100 >cut.gz; gunzip cut.gz; echo $?; ls; rm cut.gz",
      "gzip -r d/sub; ls d/sub; gunzip -r d; gzip -S .zz a.txt; gunzip -S .zz a.txt.zz; gzip -c a.txt >t.tgz; gunzip t.tgz",
      "gzip -k blob; gzip -l blob.gz | awk '{ print $2, $4 }'; rm blob.gz; yes | gzip -1 | zcat | head -1",
    ],
    { files },
  );
});

describe("tar", () => {
  likeBash(
    [
      `${TAR} -cf t.tar ./a.txt blob d/run.sh d/link d/empty; ${TAR} -cvf - d | tar -tvf -`,
      "tar czf t.tgz d blob; mkdir o; tar xzvf t.tgz -C o | sort; tar -tf t.tgz | sort; rm t.tgz",
      "tar -cjf t.tbz -C d . -C .. a.txt; mkdir o; tar -C o -xf t.tbz; tar -caf t.tgz a.txt; zcat t.tgz | tar t; rm t.t*",
      "mkdir o; tar c --exclude='*.log' --exclude=empty d | tar xv --strip-components=1 --exclude=d/secret -C o | sort",
      "tar cf t d a.txt; tar xOf t a.txt; tar tf t d/sub/ | sort; tar tf t --wildcards '*.sh'; tar tf t nope; echo $?; rm t",
      "touch -t 202009131226.41 a.txt d/sub; tar cf t a.txt d; rm -r a.txt d; tar xf t; stat -c %Y a.txt d/sub; rm t",
      "tar cf t a.txt; echo new >a.txt; tar xkf t; echo $?; tar xf t --skip-old-files; cat a.txt; tar xf t; rm t",
      "tar cf t missing a.txt; echo $?; tar rf t blob; tar tf t; tar cf u; echo $?; tar xf nope; echo $?; tar tf blob; echo $?; tar xf t -C nope; echo $?; tar tzf t; echo $?; rm t",
      "printf 'a.txt\\0d/link\\0' | tar -ch --null -T - | tar t; tar c --no-recursion d | tar t; cd d; tar c ../a.txt | tar t; tar cf t .; tar tf t | sort; rm t",
      "tar c --transform 's,^d,pkg,' --xform 's/\\(r.n\\)/&-\\1/g' d | tar xv --transform 's/E|S/_/xig' | sort; tar t </dev/null; echo $?",
      "mkdir o; tar c d | (cd o; tar x)",
      "tar cf t --remove-files d; ls; tar cf t blob; head -c 5000 t | tar t; echo $?; rm t",
    ],
    { files, needs: ["bzip2"] },
  );
});

describe("zip", () => {
  likeBash(
    [
      "zip z a.txt d/run.sh d/empty; unzip z -d o; unzip -t z.zip; unzip -p z.zip a.txt; unzip -Z1 z.zip; rm z.zip",
      "zip -qry z.zip d blob -x '*.log'; unzip -q z.zip -d o; unzip -qj z.zip 'd/s*' -x '*long' -d flat; unzip z.zip d/link -d l; rm z.zip",
      "touch -t 202009131226.41 a.txt blob; zip -q z.zip a.txt blob; unzip -l z.zip; unzip -l z.zip blob; rm blob; unzip -qn z.zip; stat -c %Y blob; rm z.zip",
      "zip -q z.zip a.txt; echo new >a.txt; unzip z.zip; echo $?; cat a.txt; echo y | unzip z.zip; unzip -o z.zip; rm z.zip",
      "zip -q z.zip a.txt blob; zip -j z.zip a.txt d/link; zip -d z.zip blob; unzip -Z1 z.zip; unzip -q z.zip nope; echo $?; rm z.zip",
      "zip z.zip missing; echo $?; unzip nope; echo $?; unzip -q blob; echo $?; echo a.txt | zip -m z.zip -@; zip -q - blob >y.zip; unzip -tq y.zip; rm ?.zip",
    ],
    { files, needs: ["zip", "unzip"] },
  );
});

async function shellWith(tree, options) {
  const workspace = openShell(options);
  await fill(workspace.fs, ROOT, tree);
  return workspace;
}

const onDisk = (source, cwd) => execFileSync("bash", ["-ec", source], { cwd, stdio: "pipe" });

testWith(
  "bzip2",
  "zip",
  "unzip",
)("archives pass between these tools and the real ones", async () => {
  const names = ["t.tgz", "t.tbz", "z.zip", "b.gz"];
  const pack = "tar czf t.tgz d; tar cjf t.tbz d; zip -qry z.zip d blob -x '*.log'; gzip -c blob >b.gz";
  const unpack =
    "mkdir g j; tar xf t.tgz -C g; tar xf t.tbz -C j; unzip -q z.zip -d z; gunzip b.gz; cmp b blob; diff -r d g/d; diff -r d j/d";
  const [workspace, directory] = [await shellWith(files), newDirectory()];
  await fill(disk.promises, directory, files);
  expect(await script(workspace, pack)).toMatchObject({ exitCode: 0, stderr: "" });
  onDisk(`${pack}; tar --format=pax -cf p.tar d`, directory);
  for (const read of [
    (name) => disk.readFileSync(join(directory, name)),
    (name) => bytesOf(workspace.fs.readFile(`${ROOT}/${name}`)),
  ]) {
    const archives = { "p.tar": disk.readFileSync(join(directory, "p.tar")) };
    for (const name of names) archives[name] = Buffer.from(await read(name));
    await expectLikeBash(`set -e; ${unpack}; tar xf p.tar -C z; echo done`, {
      files: { ...files, ...archives },
    });
  }
});

testWith("zip")("no member leaves the target directory", async () => {
  const directory = newDirectory();
  onDisk(
    `mkdir -p in/real; echo x >up; echo x >in/real/through; cd in; ln -s .. door; ln real/through hard
    tar -cPf ../t.tar --transform s,^real/through,door/through, ../up door real/through; tar -cf ../h.tar real hard
    zip -qy ../z.zip ../up door; rm door; mv real door; zip -q ../y.zip door/through`,
    directory,
  );
  const archives = ["h.tar", "t.tar", "y.zip", "z.zip"];
  const workspace = await shellWith(
    Object.fromEntries(archives.map((name) => [name, disk.readFileSync(join(directory, name))])),
  );
  const source =
    "mkdir o; tar xf t.tar -C o; echo $?; unzip -qo z.zip -d o; echo $?; unzip -q y.zip -d o; echo $?; tar xf h.tar -C o; cat o/hard; echo * o/*";
  expect((await script(workspace, source)).stdout).toBe(
    "2\n1\n2\nx\nh.tar o t.tar y.zip z.zip o/door o/hard o/real o/up\n",
  );
});

test("gunzip streams more than the memory limit", async () => {
  const bomb = Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(1 << 20))));
  const workspace = await shellWith({ "bomb.gz": bomb }, { maxMemoryMb: 64 });
  expect((await script(workspace, "zcat bomb.gz | wc -c")).stdout).toBe(`${100 << 20}\n`);
});

test("what is not supported is refused by name", async () => {
  const workspace = await shellWith(files);
  for (const [source, name] of [
    ["tar cJf t d", "-J"],
    ["tar caf t.xz d", "xz"],
    ["tar -f t --delete d", "--delete"],
    ["gzip -N blob", "-N"],
    ["zip -e z blob", "-e"],
    ["unzip -v z", "-v"],
    ["md5sum --quiet blob", "--quiet"],
  ]) {
    const { exitCode, stderr } = await script(workspace, source);
    expect([exitCode > 0, stderr]).toEqual([true, expect.stringContaining(name)]);
  }
});
