// A small project for scripts that show or change files. Each file holds its own name, so a mix-up shows.
const names = `.env README.md package.json config.yaml src/index.js src/util.js src/api/users.js src/api/orders.js
  test/util.test.js node_modules/zod/index.js docs/windows.txt data/sales.csv data/old.txt data/new.txt logs/old.log`;

const files = {
  ...Object.fromEntries(names.split(/\s+/).map((name) => [name, `${name}\n`])),
  ".gitignore": "node_modules/\n*.log\n",
  "docs/release notes.md": "notes",
  "test/empty.test.js": "",
  "data/blob.bin": Buffer.from(Array.from({ length: 3000 }, (_, n) => n * 151)),
  "logs/app.log": "GET /\r\n".repeat(2000),
  "scripts/greet.sh": { content: "#!/bin/bash\n", mode: 0o755 },
  cache: null,
};

module.exports = { files };
