const { ContainerBackend } = require("workcell/backends/container");

test("has defaults, and ignores container and workspace", () => {
  const backend = new ContainerBackend({ container: () => {}, workspace: {} });
  expect(backend).toMatchObject({ id: "container-shell", callable: false });
  expect(backend.description).toContain("no network access");
  expect(new ContainerBackend({ egress: { mode: "direct" } }).description).toContain("full network access");
});

test.each([
  [
    { egress: { mode: "http-gateway", gateway: { fetch() {} } } },
    'cannot enforce the egress mode "http-gateway"',
  ],
  [{ egress: { mode: "direct", allow: [] } }, "cannot enforce egress.allow"],
  [{ egress: null }, "egress must be"],
  [{ id: "" }, "id must be"],
  [{ ignore: "node_modules" }, "ignore must be"],
  [{ rootfs: "" }, "rootfs must be"],
  [{ containerEnv: { A: 1 } }, "containerEnv.A must be"],
  [{ maxMemoryMb: 0 }, "maxMemoryMb must be"],
  [{ maxProcesses: 1.5 }, "maxProcesses must be"],
  [{ maxDiskBytes: "1G" }, "maxDiskBytes must be"],
  [{ rootFs: "/x" }, 'Did you mean "rootfs"'],
])("refuses %j", (options, message) => {
  expect(() => new ContainerBackend(options)).toThrow(message);
});
