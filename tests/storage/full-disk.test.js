// A real disk that fills up: a small tmpfs, in a mount namespace of the application's own.
const { execFileSync, spawnSync } = require("node:child_process");
const { newDirectory } = require("../support/directories.js");

const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

async function application(entry, directory, scene) {
  const [disk, { randomBytes }] = [require("node:fs"), require("node:crypto")];
  const workspace = new (require(entry).Workspace)({ storage: `${directory}/agent.db` });
  const { fs } = workspace;
  const fillDisk = () => {
    try {
      for (;;) disk.appendFileSync(`${directory}/other`, Buffer.alloc(4096));
    } catch {}
  };
  await fs.mkdir("/cache");
  await fs.writeFile("/kept", "kept");
  for (let n = 0; n < 600; n++) await fs.writeFile(`/cache/small${n}`, randomBytes(1500));
  let code;
  for (let n = 0; !code; n++)
    code = await fs.writeFile(`/cache/${n}`, randomBytes(200_000)).catch((error) => error.code);
  if (scene === "closed") await workspace.close();
  if (scene !== "alone") fillDisk();
  await fs.rm("/cache", { recursive: true });
  for (let n = 0; n < 20; n++) await fs.writeFile(`/new${n}`, randomBytes(200_000));
  await workspace.close();
  console.log(code, (await fs.ls("/")).length, await fs.readFile("/kept", "utf8"));
}

(canMount ? test : test.skip).each(["alone", "shared", "closed"])(
  "rm works on a full disk, and makes room for new files (%s)",
  (scene) => {
    const directory = newDirectory();
    const program = `(${application})(...${JSON.stringify([require.resolve("workcell"), directory, scene])})`;
    const script = 'mount -t tmpfs -o size=12m none "$1" && exec "$2" -e "$3"';
    const output = execFileSync("unshare", [
      "-rm",
      "sh",
      "-c",
      script,
      "sh",
      directory,
      process.execPath,
      program,
    ]);
    expect(String(output)).toBe("ENOSPC 21 kept\n");
  },
);
