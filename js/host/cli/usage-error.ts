/** A mistake on the command line. Its message is one line that says what to do, and the exit code is 2. */
export class UsageError extends Error {
  override name = "UsageError";
}
