import { shellQuote } from "../../base/shell.js";
import { HOME } from "./etc.js";
import { type Command, MAX_STRING_BYTES } from "./options.js";

/** On this descriptor the script says `started`, and then `ended <code>` if it outlives the command. */
const REPORT_FD = 3;

/**
 * The script of a sandbox's first process. The kernel ends all the others before that one's exit is seen.
 * The command's variables travel in it, so that they reach neither bubblewrap nor a list of processes.
 */
export function initScript({ source, cwd, env }: Command, searchPath: string): string {
  const variables = Object.entries({ PATH: searchPath, HOME, LANG: "C.UTF-8", ...env });
  const fitsArgument = Buffer.byteLength(source) <= MAX_STRING_BYTES;
  const noCwd = `The cwd ${cwd} does not exist, or is not a directory that the command can enter.`;
  // Its own stderr is dropped, where it would report a signal. After one, the rest of the tree gets time to end.
  return `{
exec 4>&2 2>/dev/null
trap signalled=1 TERM INT HUP
(
  echo started >&${REPORT_FD}
  exec 2>&4 4>&- ${REPORT_FD}>&-
  cd ${shellQuote(cwd)} 2>/dev/null || { printf '%s\\n' ${shellQuote(noCwd)} >&2; exit 1; }
  unset OLDPWD
  ${fitsArgument ? "" : `printf %s ${shellQuote(source)} >/run/command`}
  export ${variables.map(([name, value]) => `${name}=${shellQuote(value)}`).join(" ")}
  exec /bin/sh -c -- ${shellQuote(fitsArgument ? source : ". /run/command")} sh
)
code=$?
if [ "$signalled" ]; then
  echo "ended $code" >&${REPORT_FD}
  PATH=${shellQuote(searchPath)}
  while kill -s 0 -- -1 && sleep 0.02; do :; done
fi
exit $code
}
`;
}
