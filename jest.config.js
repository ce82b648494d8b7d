module.exports = {
  roots: ["<rootDir>/tests"],
  // The tests are plain CommonJS, and load the built package as an application does.
  transform: {},
  testTimeout: 30_000,
  // The tests that run side by side are those that use up a core each.
  maxConcurrency: 2,
};
