// A test's own `process.env` is a copy, so the mode is set here, where child processes inherit it too.
const { TestEnvironment } = require("jest-environment-node");

module.exports = class IsolationEnvironment extends TestEnvironment {
  constructor(config, context) {
    process.env.WORKCELL_TEST_ISOLATION = config.projectConfig.testEnvironmentOptions.isolation;
    super(config, context);
  }
};
