// What a command declares. The same declaration drives parsing and `--help`.

export interface Flag {
  /** Names the flag's value in the help. A flag without one is a switch. */
  readonly value?: string;
  readonly multiple?: true;
  readonly required?: true;
  readonly help: string;
}

/** By name, without the dashes. */
export type FlagTable = Readonly<Record<string, Flag>>;

type ValueOf<Declared extends Flag> = Declared extends { multiple: true }
  ? string[]
  : Declared extends { required: true }
    ? string
    : Declared extends { value: string }
      ? string | undefined
      : boolean;

export type FlagValues<Table extends FlagTable> = { [Name in keyof Table]: ValueOf<Table[Name]> };

export interface Command<Table extends FlagTable = FlagTable> {
  readonly summary: string;
  /** As the help shows them: `<required>` or `[optional]`. */
  readonly operands: readonly string[];
  readonly flags: Table;
  /** Resolves to the exit code. */
  run(flags: FlagValues<Table>, operands: string[]): Promise<number>;
}

export interface CommandGroup {
  readonly summary: string;
  /** Only the command that is asked for is loaded. */
  readonly commands: Readonly<Record<string, () => Command | CommandGroup>>;
}

/** Infers the types of `run`'s flags from the table. */
export function defineCommand<const Table extends FlagTable>(command: Command<Table>): Command {
  return command as unknown as Command;
}
