const IsolationEnvironment = require("../isolation-environment.js");
const LOCAL_ONLY = Object.values(require("./local-only.js")).flat();

module.exports = class RemoteEnvironment extends IsolationEnvironment {
  handleTestEvent({ name, test }) {
    if (name === "test_start" && LOCAL_ONLY.some((start) => test.name.startsWith(start))) test.mode = "skip";
  }
};
