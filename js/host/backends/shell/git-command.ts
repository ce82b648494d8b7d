import { type GitClient, SHELL_COMMAND } from "../../workspace/clients/git.js";
import type { CommandHost } from "../../workspace/runs/backend-types.js";
import { flightOf } from "../javascript/context.js";
import type { HostedCommand } from "./hosted.js";

export type ShellGitClient = GitClient & {
  [SHELL_COMMAND]?: (allowNetwork: boolean | readonly string[]) => HostedCommand;
};

/** The command comes with the workspace's git client, which is made only once a script uses it. */
export function gitCommand(
  host: CommandHost,
  { allowNetwork = false }: { allowNetwork?: boolean | readonly string[] },
): HostedCommand {
  const commands = new Map<unknown, HostedCommand | undefined>();
  return async (args, call) => {
    // The option is for scripts. A guest that starts one does not gain it.
    const network = flightOf(call.host)?.scope.parent ? false : allowNetwork;
    const command = commands.get(network) ?? (host.git as ShellGitClient)[SHELL_COMMAND]?.(network);
    commands.set(network, command);
    if (!command) throw new Error("the shell can confine only the client of createGitClient");
    return await command(args, call);
  };
}
