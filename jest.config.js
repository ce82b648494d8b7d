module.exports = {
  roots: ["<rootDir>/tests"],
  // The tests are plain CommonJS, and load the built package as an application does.
  transform: {},
  testTimeout: 30_000,
};
