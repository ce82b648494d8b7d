// Runs the same work on one of this project's installed packages, in a guest and in Node.
const { runNode } = require("./differential.js");
const { open, returned } = require("./guest.js");

/** A workspace whose guests are lent the package. */
const openWithLibrary = (name, backendOptions = {}) =>
  open({ packages: { names: [name], from: __dirname }, ...backendOptions });

const programOf = (name, work) => `import * as library from "${name}"; const work = ${work};`;

/** What `work(library, input)` gives in a guest. The function travels as text. */
function inGuest(workspace, name, work, input) {
  return returned(workspace, `${programOf(name, work)} export default (input) => work(library, input);`, {
    input,
  });
}

/** The same in Node, with the package as it is installed. */
function inNode(name, work, input) {
  const print = `console.log(JSON.stringify(await work(library, ${JSON.stringify(input)})));`;
  return JSON.parse(runNode(programOf(name, work) + print).stdout);
}

module.exports = { inGuest, inNode, openWithLibrary };
