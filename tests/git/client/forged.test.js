const { createHash, randomBytes } = require("node:crypto");
const { deflateSync } = require("node:zlib");
const { expectRefusal, gitRepository, gitWorkspace } = require("../../support/git-repository.js");
const { startGitServer, stockCommit, stockGit } = require("../../support/git-server.js");

const MIB = 2 ** 20;
const [COMMIT, BLOB, OFFSET_DELTA, OID_DELTA] = [1, 3, 6, 7];
const [A, B] = ["a", "b"].map((digit) => digit.repeat(40));
let server;

afterEach(async () => {
  await server?.close();
  server = undefined;
});

const sha1 = (bytes) => createHash("sha1").update(bytes).digest();
const oidOf = (type, bytes) => sha1(Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]));
const varint = (number) =>
  number < 128 ? [number] : [(number % 128) | 128, ...varint(Math.floor(number / 128))];
const packet = (bytes) =>
  Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, "0")), Buffer.from(bytes)]);

function entry(type, content, { size = content.length, base = [] } = {}) {
  const header = [128 | (type << 4) | (size % 16), ...varint(Math.floor(size / 16)), ...base];
  return Buffer.concat([Buffer.from(header), deflateSync(content)]);
}

function pack(entries, count = entries.length) {
  const body = Buffer.concat([Buffer.from("PACK\0\0\0\x02\0\0\0"), Buffer.from([count]), ...entries]);
  return Buffer.concat([body, sha1(body)]);
}

const ZEROS = Buffer.alloc(0x10000);
/** Repeats `ZEROS`, at a byte for each time, and ends in `last`. */
function bomb(size, last = 0) {
  const delta = [
    ...varint(ZEROS.length),
    ...varint(size + 1),
    ...Buffer.alloc(size / ZEROS.length, 128),
    1,
    last,
  ];
  return entry(OID_DELTA, Buffer.from(delta), { base: oidOf("blob", ZEROS) });
}

const tiny = Buffer.from([1, 1, 1, 0]);
const rootless = Buffer.from(`tree ${B}\nauthor A <a> 1 +0000\ncommitter A <a> 1 +0000\n\nm\n`);

test.each([
  ["a huge object", () => pack([entry(BLOB, ZEROS, { size: 257 * MIB })]), "limit of 256 MiB"],
  [
    "an object larger than it says",
    () => pack([entry(BLOB, ZEROS, { size: 1000 })]),
    "past its declared size",
  ],
  ["an object smaller than it says", () => pack([entry(BLOB, tiny, { size: 1000 })]), "its declared size"],
  ["a huge delta", () => pack([entry(BLOB, ZEROS), bomb(257 * MIB)]), "limit of 256 MiB"],
  [
    "10 GB of deltas",
    () => pack([entry(BLOB, ZEROS), ...Array.from({ length: 160 }, (_, n) => bomb(64 * MIB, n))]),
    "limit of 1 GiB",
  ],
  [
    "a cycle of deltas",
    () => pack([A, B].map((oid) => entry(OID_DELTA, tiny, { base: Buffer.from(oid, "hex") }))),
    "cycle",
  ],
  ["a delta of itself", () => pack([entry(OFFSET_DELTA, tiny, { base: [0] })]), "out of bounds"],
  ["too few objects", () => pack([entry(BLOB, tiny)], 2), "cut short"],
  ["half a pack", () => pack([entry(BLOB, randomBytes(999))]).subarray(0, 500), "cut short"],
  ["a commit without its tree", () => pack([entry(COMMIT, rootless)]), `did not send the object ${B}`],
  ["another object", () => pack([entry(BLOB, tiny)]), `did not send the object ${A}`],
  ["a ref that leads elsewhere", () => pack([]), "unsafe ref name", "refs/heads/../../config"],
])("a server that sends %s fails the clone", async (_, make, words, ref = "refs/heads/main") => {
  const intercept = ({ method }, response) => {
    const list = packet(`${A} ${ref}\0side-band-64k\n`);
    response.setHeader("content-type", "application/x-git-upload-pack-advertisement");
    const answer = method === "GET" ? list : packet(Buffer.concat([Buffer.from([1]), make()]));
    return response.end(Buffer.concat([answer, Buffer.from("0000")]));
  };
  server = await startGitServer({ intercept });
  const repository = gitWorkspace();
  await expectRefusal(repository, () => repository.git.clone({ url: server.url }), "EFETCHFAIL", words);
});

test.each([
  [`blob ${257 * MIB}`, "limit of 256 MiB"],
  ["blob 5", "past its declared size"],
])("a loose object that says %s is refused", async (header, words) => {
  const { git, write } = await gitRepository();
  const stored = deflateSync(Buffer.concat([Buffer.from(`${header}\0`), Buffer.alloc(8 * MIB)]));
  await write({ [`.git/objects/aa/${A.slice(2)}`]: stored });
  await expect(git.catFile({ oid: A })).rejects.toThrow(words);
});

test("many new objects share a pack, and many packs are joined", async () => {
  server = await startGitServer();
  const origin = server.repository("origin", { a: "0" });
  const { git, ws, commit, judge } = gitWorkspace();
  await git.clone({ url: origin.url });
  await commit(Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`f${n}`, `text ${n}`])));
  expect((await judge("count-objects"))[0]).toMatch(/^[0-3] objects/);
  for (let round = 1; round <= 20; round++) {
    stockCommit(origin.dir, { a: String(round) });
    await git.fetch();
  }
  expect((await ws.fs.readdir("/repo/.git/objects/pack")).length).toBeLessThan(30);
  expect(await judge("log origin/main")).toEqual([stockGit(origin.dir, "log")]);
});

test("the methods move no branch other than the one that is named", async () => {
  server = await startGitServer();
  const [origin, other] = [server.repository("origin", { a: "0" }), server.repository("other", { b: "0" })];
  const repository = gitWorkspace();
  const { git, commit } = repository;
  await git.clone({ url: origin.url });
  const main = await git.revParse({ ref: "HEAD" });
  await git.branch({ name: "topic", checkout: true });
  await git.configSet({ path: "branch.topic.remote", value: "origin" });
  await git.configSet({ path: "branch.topic.merge", value: "refs/heads/main" });
  const topic = await commit({ a: "1" });
  await expectRefusal(repository, () => git.push(), "EPUSHFAIL", "another name");
  await git.push({ ref: "topic" });
  await git.fetch({ url: other.url });
  expect(stockGit(origin.dir, "rev-parse", "main", "topic")).toBe(`${main}\n${topic}\n`);
  expect(await git.revParse({ ref: "origin/main" })).toBe(main);
});
