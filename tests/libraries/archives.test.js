// Archives pass both ways between a library in a guest and other tools on the host.
const { execFileSync } = require("node:child_process");
const { gunzipSync, gzipSync } = require("node:zlib");
const { unzipSync } = require("fflate");
const { inGuest, openWithLibrary } = require("../support/libraries.js");

const TEXT = Array.from({ length: 20_000 }, (_, line) => `línea ${line}\n`).join("");
const bytesOf = async (workspace, path) =>
  Buffer.from(await new Response(await workspace.fs.readFile(path)).arrayBuffer());

test("fflate reads the host's gzip, and writes gzip and zip that the host reads", async () => {
  const workspace = openWithLibrary("fflate");
  await workspace.fs.mkdir("/workspace", { recursive: true });
  await workspace.fs.writeFile("/workspace/in.gz", gzipSync(TEXT));
  await inGuest(workspace, "fflate", async (fflate) => {
    const fs = await import("node:fs/promises");
    const text = fflate.strFromU8(fflate.gunzipSync(await fs.readFile("in.gz")));
    const loud = fflate.strToU8(text.toUpperCase());
    await fs.writeFile("out.gz", fflate.gzipSync(loud));
    await fs.writeFile("out.zip", fflate.zipSync({ notes: { "loud.txt": loud } }));
  });
  expect(String(gunzipSync(await bytesOf(workspace, "/workspace/out.gz")))).toBe(TEXT.toUpperCase());
  const zipped = unzipSync(await bytesOf(workspace, "/workspace/out.zip"));
  expect(String(Buffer.from(zipped["notes/loud.txt"]))).toBe(TEXT.toUpperCase());
});

describe("tar-stream, a CommonJS package that requires Node's modules,", () => {
  const openTar = () => openWithLibrary("tar-stream");

  test("packs through node:zlib what the system's tar unpacks", async () => {
    const workspace = openTar();
    const work = async ({ default: tar }, text) => {
      const { writeFile } = await import("node:fs/promises");
      const { buffer } = await import("node:stream/consumers");
      const { createGzip } = await import("node:zlib");
      const pack = tar.pack();
      pack.entry({ name: "notes/long.txt" }, text);
      pack.entry({ name: `${"deep/".repeat(60)}end.txt` }, "the end");
      pack.finalize();
      await writeFile("out.tgz", await buffer(pack.pipe(createGzip())));
    };
    await inGuest(workspace, "tar-stream", work, TEXT);
    const input = await bytesOf(workspace, "/workspace/out.tgz");
    const tar = (flags) => execFileSync("tar", [flags, "-"], { input, encoding: "utf8" });
    expect(tar("-tzf")).toBe(`notes/long.txt\n${"deep/".repeat(60)}end.txt\n`);
    expect(tar("-xzOf")).toBe(`${TEXT}the end`);
  });

  test("unpacks what the system's tar packed", async () => {
    const root = `${__dirname}/../..`;
    const names = ["LICENSE", "README.md"];
    const archive = execFileSync("tar", ["-czf", "-", "-C", root, ...names]).toString("base64");
    const work = async ({ default: tar }, base64) => {
      const { Readable } = await import("node:stream");
      const { text } = await import("node:stream/consumers");
      const { createGunzip } = await import("node:zlib");
      const entries = Readable.from(Buffer.from(base64, "base64")).pipe(createGunzip()).pipe(tar.extract());
      const files = [];
      for await (const entry of entries) files.push([entry.header.name, await text(entry)]);
      return files;
    };
    const expected = names.map((name) => [name, require("node:fs").readFileSync(`${root}/${name}`, "utf8")]);
    expect(await inGuest(openTar(), "tar-stream", work, archive)).toEqual(expected);
  });
});
