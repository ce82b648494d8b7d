const { Postgres } = require("../postgres.js");

module.exports = async () => {
  globalThis.sharedPostgres = await new Postgres().create();
  // What a crash of the server would lose is not tested here.
  await globalThis.sharedPostgres.query("ALTER ROLE workcell SET synchronous_commit = off");
  process.env.WORKCELL_TEST_POSTGRES = globalThis.sharedPostgres.url;
};
