const dns = require("node:dns/promises");
const { once } = require("node:events");
const http = require("node:http");
const { createArtifactsModule } = require("workcell/modules/artifacts");
const { local } = require("../support/artifacts.js");
const { startGitServer } = require("../support/git-server.js");
const { main, open, returned } = require("../support/guest.js");
const { serve } = require("../support/servers.js");

function importFrom(url, allowNetwork) {
  const modules = { "ws:artifacts": createArtifactsModule({ allowNetwork }) };
  const source = main(
    `return importArtifact("a", { url: input }).then(() => "imported", (error) => error.message);`,
    `import { importArtifact } from "ws:artifacts";`,
  );
  return returned(open({ modules }, { artifacts: { binding: local().binding } }), source, { input: url });
}

test("an import keeps to a list of hosts, at redirects and addresses too", async () => {
  const server = await startGitServer();
  const lookup = jest.spyOn(dns, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  try {
    const { url } = server.repository("project", { "a.txt": "one\n" });
    const { host } = new URL(url);
    const front = await serve((request, response) =>
      response.writeHead(302, { location: `http://${host}${request.url}` }).end(),
    );
    const named = url.replace("127.0.0.1", "git.localhost");
    expect(await importFrom(url, [front.host])).toContain("does not list");
    expect(await importFrom(url.replace(host, front.host), [front.host])).toContain("redirects");
    expect(await importFrom(named, ["*.localhost"])).toContain("is not public");
    expect(server.requests).toEqual([]);
    expect(await importFrom(named, ["git.localhost"])).toBe("imported");
  } finally {
    lookup.mockRestore();
    await server.close();
  }
});

// Only Linux has a second loopback address by default.
(process.platform === "linux" ? test : test.skip)(
  "git connects to the address that was checked",
  async () => {
    const usual = await serve();
    const checked = http.createServer((_, response) =>
      response.writeHead(401, { connection: "close" }).end(),
    );
    await once(checked.listen(usual.port, "127.0.0.2"), "listening");
    const lookup = jest.spyOn(dns, "lookup").mockResolvedValue([{ address: "127.0.0.2", family: 4 }]);
    try {
      expect(await importFrom(`http://localhost:${usual.port}/a`, ["localhost"])).toContain(
        "needs credentials",
      );
      expect(usual.sockets).toEqual([]);
    } finally {
      lookup.mockRestore();
      checked.close();
    }
  },
);
