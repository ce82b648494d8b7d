const dns = require("node:dns/promises");
const { createGitModule } = require("workcell/modules/git");
const { callGit, openWithGit } = require("../support/git-guest.js");
const { startGitServer } = require("../support/git-server.js");
const { serve } = require("../support/servers.js");

let server;
let url;
let host;

beforeEach(async () => {
  server = await startGitServer();
  url = server.repository("project", { "a.txt": "one\n" }).url;
  host = new URL(url).host;
});

afterEach(() => {
  jest.restoreAllMocks();
  return server.close();
});

async function clone(allowNetwork, options) {
  const workspace = await openWithGit({}, { allowNetwork });
  const failure = await callGit(workspace, "clone", { dir: "copy", ...options });
  return failure?.message ?? workspace.fs.readFile("/workspace/copy/a.txt", "utf8");
}

test("a listed host is reached, and no other, by any way of naming it", async () => {
  const other = await serve();
  const workspace = await openWithGit({}, { allowNetwork: [other.host] });
  const { stderr } = await callGit(workspace, "cli", { argv: ["clone", url, "copy"] });
  expect(stderr).toContain(`allowNetwork does not list ${host}`);
  expect(await clone([], { url })).toContain("does not list");
  expect(await clone([other.host], { url: other.url, corsProxy: url })).toContain("does not list");
  expect(server.requests).toEqual([]);
  expect(await clone([host], { url })).toBe("one\n");
});

test("a redirect is checked, and takes no credentials to another host", async () => {
  const front = await serve((request, response) =>
    response.writeHead(302, { location: `http://${host}${request.url}` }).end(),
  );
  const options = { url: url.replace(host, front.host), headers: { authorization: "Bearer secret" } };
  expect(await clone([front.host], options)).toContain(`allowNetwork does not list ${host}`);
  expect(server.requests).toEqual([]);
  expect(await clone([front.host, host], options)).toBe("one\n");
  expect(server.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test("only an exact entry leads to an address that is not public, and an unlisted name is not looked up", async () => {
  const lookup = jest.spyOn(dns, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  const named = { url: url.replace("127.0.0.1", "git.localhost") };
  expect(await clone([host], named)).toContain("does not list");
  expect(lookup).not.toHaveBeenCalled();
  expect(await clone(["*.localhost"], named)).toContain("is not public");
  expect(server.requests).toEqual([]);
  expect(await clone(["git.localhost"], named)).toBe("one\n");
});

test("a client that cannot keep to the list is not called", async () => {
  const client = { clone: jest.fn() };
  const workspace = await openWithGit({}, { allowNetwork: [host] }, {}, () => client);
  expect(await callGit(workspace, "clone", { url })).toMatchObject({ code: "ENOTSUP" });
  expect(client.clone).not.toHaveBeenCalled();
});

test("the list is described, and a bad entry throws", () => {
  expect(createGitModule({ allowNetwork: ["a.test"] }).description).toContain("only for a.test");
  expect(() => createGitModule({ allowNetwork: ["https://a.test"] })).toThrow("Each entry of allowNetwork");
});
