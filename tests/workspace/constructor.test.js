const { Workspace, WORKSPACE_ROOT, noopObserver } = require("workcell");
const { scriptedBackend, workspaceOpener } = require("../support/scripted-backend.js");

const open = workspaceOpener();

describe("options", () => {
  test.each([
    [{ backend: [] }, 'Unknown Workspace option "backend". Did you mean "backends"?'],
    [{ sessionID: "a" }, 'Did you mean "sessionId"?'],
    [{ zzz: 1 }, "The options are storage, durability"],
    [null, "must be an object"],
    [{ storage: {} }, "storage must be"],
    [{ storage: "" }, "storage must be"],
    [{ durability: "some" }, 'durability must be "normal" or "full"'],
    [{ now: 5 }, "now must be a function"],
    [{ sessionId: 5 }, "sessionId must be a string"],
    [{ observer: {} }, "observer must be"],
    [{ git: {} }, "git must be a function"],
    [{ defaultGitIdentity: { name: "a" } }, "defaultGitIdentity must be"],
    [{ assets: {} }, "assets must be"],
    [{ artifacts: {} }, "artifacts.binding must be"],
    [{ backends: scriptedBackend() }, "backends must be an array"],
    [{ backends: [{ id: "a" }] }, "backends[0] must be"],
    [{ backends: [scriptedBackend(undefined, { id: "" })] }, "backends[0].id must be"],
    [{ backends: [scriptedBackend(), scriptedBackend()] }, 'duplicate backend id, "scripted"'],
    [{ output: true }, "output options must be an object"],
    [{ output: { maxLine: 1 } }, 'Did you mean "maxLines"?'],
    [{ output: { maxLines: 0 } }, "output.maxLines"],
    [{ output: { maxBytes: 1.5 } }, "output.maxBytes"],
    [{ output: { keep: -1 } }, "output.keep"],
    [{ output: { dir: "logs" } }, "output.dir"],
    [{ output: { dir: "/" } }, "output.dir"],
    [{ output: { dir: "/logs/" } }, "output.dir"],
  ])("%j is refused", (options, message) => {
    expect(() => new Workspace(options)).toThrow(message);
  });

  test("defaults", async () => {
    const workspace = open({ syncTelemetry: {}, syncTelemetryEnabled: true });
    expect(workspace).toMatchObject({ sessionId: "", assets: undefined });
    expect(workspace.observer).toBe(noopObserver);
    expect(workspace.mounts()).toEqual(new Map());
    expect(await workspace.fs.readdir("/")).toEqual([]);
    expect((await workspace.fs.stat("/")).mode).toBe(0o755);
    expect(WORKSPACE_ROOT).toBe("/workspace");
  });

  test("now is the clock for mtime", async () => {
    const { fs } = open({ now: () => 1234 });
    await fs.writeFile("/a", "");
    expect((await fs.stat("/a")).mtime).toBe(1234);
  });
});

describe("clients", () => {
  test("git is built once, when it is first used", async () => {
    const client = {};
    const git = jest.fn(() => client);
    const backend = scriptedBackend();
    const defaultGitIdentity = { name: "bot", email: "bot@example.com" };
    const workspace = open({ git, defaultGitIdentity, backends: [backend] });
    await workspace.ready({ all: true });
    expect(git).not.toHaveBeenCalled();
    expect(backend.hosts[0].git).toBe(client);
    expect(workspace.git).toBe(client);
    expect(git).toHaveBeenCalledTimes(1);
    expect(git.mock.calls[0][0].ws).toBe(workspace);
    expect(git.mock.calls[0][0].defaultIdentity).toEqual(defaultGitIdentity);
  });

  test("without git, the member throws and a backend's calls reject", async () => {
    const backend = scriptedBackend();
    const workspace = open({ backends: [backend] });
    expect(() => workspace.git).toThrow("git is not configured");
    await workspace.ready("scripted");
    const git = await backend.hosts[0].git;
    await expect(git.log({})).rejects.toThrow("git is not configured");
    await expect(git.cli({ argv: [] })).rejects.toThrow("git is not configured");
  });

  test("without artifacts, every method but cli fails with ENOCONFIG", async () => {
    const { cli, sessionId, ...methods } = open().artifacts;
    expect(Object.keys(methods)).toHaveLength(9);
    for (const method of Object.values(methods)) {
      await expect(method("repo")).rejects.toMatchObject({ name: "ArtifactError", code: "ENOCONFIG" });
    }
    expect(await cli({ argv: ["repo", "list"] })).toMatchObject({ exitCode: 1 });
    expect(sessionId).toBeUndefined();
  });

  test.each([
    [undefined, "outer"],
    ["inner", "inner"],
    [null, undefined],
  ])("artifacts.sessionId %p gives the scope %p", (sessionId, scope) => {
    expect(open({ sessionId: "outer", artifacts: { binding: {}, sessionId } }).artifacts.sessionId).toBe(
      scope,
    );
  });

  test("assets is a client, or a function that gets the finished workspace", () => {
    const client = { share: async () => "url" };
    expect(open({ assets: client }).assets).toBe(client);
    let seen;
    const assets = ({ fs, runtime, sessionId }) => {
      seen = [typeof fs.stat, typeof runtime.exec, sessionId];
      return client;
    };
    expect(open({ sessionId: "s", assets }).assets).toBe(client);
    expect(seen).toEqual(["function", "function", "s"]);
  });

  test("each protocol gets its own host", async () => {
    const assets = { share: async () => "url" };
    const hostOf = async (protocol, options) => {
      const backend = scriptedBackend(undefined, { protocol });
      const workspace = open({ backends: [backend], ...options });
      await workspace.ready("scripted");
      return { workspace, host: backend.hosts[0], keys: Object.keys(backend.hosts[0]).sort() };
    };
    expect((await hostOf("command", { assets })).keys).toEqual(["artifacts", "fs", "git", "runtime"]);
    expect((await hostOf("module")).keys).toEqual(["artifacts", "fs", "git", "runtime"]);
    const { workspace, host } = await hostOf("module", { assets });
    for (const member of ["fs", "runtime", "artifacts", "assets"])
      expect(host[member]).toBe(workspace[member]);
  });
});
