/** The non-empty lines of a template, as they are written: a list of expressions needs no escapes. */
function lines(strings) {
  return strings.raw[0]
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

module.exports = { lines };
