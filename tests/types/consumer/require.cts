import workcell = require("workcell");

export async function count(): Promise<number | undefined> {
  const workspace = new workcell.Workspace({ storage: "agent.db" });
  // @ts-expect-error: the source is text
  await workspace.runtime.exec(() => 1);
  return (await (await workspace.runtime.exec<number>("export default 1")).result()).value;
}
