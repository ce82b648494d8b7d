/** A host module, for `ws:stock`, through which guests reserve items from a Map of counts. */
function createStockModule(counts) {
  return {
    count: ([item]) => counts.get(item) ?? 0,

    // The arguments come from untrusted code, and only this function can enforce `access`.
    reserve([item, quantity], { access }) {
      if (access !== "read-write") throw new Error("Reserving needs write access.");
      if (!Number.isInteger(quantity) || quantity < 1)
        throw new Error("The quantity must be a positive integer.");
      const left = (counts.get(item) ?? 0) - quantity;
      if (left < 0) throw Object.assign(new Error("There is not enough in stock."), { code: "ESTOCK" });
      counts.set(item, left);
      return { left };
    },
  };
}

module.exports = { createStockModule };
