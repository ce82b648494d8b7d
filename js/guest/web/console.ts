import { write } from "../core/index.js";

function printer(isStderr: boolean) {
  return (...args: unknown[]): void => {
    let line = "";
    for (let index = 0; index < args.length; index++) line += (index === 0 ? "" : " ") + String(args[index]);
    write(isStderr, `${line}\n`);
  };
}

export const console = {
  log: printer(false),
  info: printer(false),
  debug: printer(false),
  warn: printer(true),
  error: printer(true),
};
