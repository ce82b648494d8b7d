// How guests and their runs fail, in the forms that tests compare.
const { main, returned, run } = require("./guest.js");

/** What `exec` rejects with. */
async function refusalOf(workspace, source, execOptions) {
  const outcome = await run(workspace, source, execOptions).then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  if (!outcome.error) throw new Error(`exec did not reject: ${JSON.stringify(outcome.result)}`);
  return outcome.error;
}

/** The `error` of a run that has to fail as every run does: its message on stderr, code 1, no value. */
async function failureOf(workspace, source, execOptions) {
  const result = await run(workspace, source, execOptions);
  expect(result).toMatchObject({ status: "failed", exitCode: 1 });
  expect(result).not.toHaveProperty("value");
  expect(result.stderr).toContain(result.error.message.replace(/^Unhandled rejection: /, ""));
  return result.error;
}

/** What an expression throws or rejects with inside a guest, which catches it and carries on. */
function caughtIn(workspace, expression, imports, execOptions) {
  const body = `try { await (${expression}); } catch (error) {
    return { name: error.name, message: error.message, code: error.code, path: error.path };
  }
  throw new Error("nothing was thrown");`;
  return returned(workspace, main(body, imports), execOptions);
}

/** For `toMatchObject`: an error with this code, whose message has each fragment. */
function saying(code, ...fragments) {
  const pattern = fragments.map((text) => `(?=[^]*${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`).join("");
  return { code, message: expect.stringMatching(new RegExp(`^${pattern}`)) };
}

module.exports = { caughtIn, failureOf, refusalOf, saying };
