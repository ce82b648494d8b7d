module.exports = () => globalThis.sharedPostgres?.remove();
