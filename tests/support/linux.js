/** A `test` or `describe` that is skipped on other systems, with the reason in its title. */
function onLinux(reason, declare = test) {
  if (process.platform === "linux") return declare;
  const explained = (skip) => (title, body) => skip(`${title} (needs Linux: ${reason})`, body);
  return Object.assign(explained(declare.skip), { each: (rows) => explained(declare.skip.each(rows)) });
}

module.exports = { onLinux };
