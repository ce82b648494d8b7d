// Applications on the host's disk, with packages installed in them.
const { mkdirSync, symlinkSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { directoryWith } = require("./command-line.js");

/** A directory with these files, and with links to these targets. */
function installation(files, links = {}) {
  const directory = directoryWith(files);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    symlinkSync(target.replace(/^\//, `${directory}/`), join(directory, path));
  }
  return directory;
}

/** The files of a package that lies at `place`. */
function packageAt(place, manifest, files = {}) {
  const all = { "package.json": JSON.stringify({ version: "1.0.0", ...manifest }), ...files };
  return Object.fromEntries(Object.entries(all).map(([path, text]) => [`${place}/${path}`, text]));
}

module.exports = { installation, packageAt };
