// Modules of typed functions, in the numbers that a few MCP servers add up to.
const { defineFunction } = require("workcell");

const VERBS = "get list create update delete archive export approve assign merge".split(" ");
const KINDS = "Draft Shared Team Billing Legacy".split(" ");
const NOUNS = "Order Invoice Customer Ticket Product Shipment Report Contract Payment Category".split(" ");

/** Up to 500 tools of four fields each, as `{ name, description, input }`. */
function manyTools(count = 500) {
  const all = VERBS.flatMap((verb) => KINDS.flatMap((kind) => NOUNS.map((noun) => [verb, kind, noun])));
  return all.slice(0, count).map(([verb, kind, noun]) => {
    const thing = `${kind} ${noun}`.toLowerCase();
    const properties = {
      id: { type: "string", description: `The id of the ${thing}.` },
      limit: { type: "integer", description: "The most results to give." },
      status: { type: "string", enum: ["open", "closed"], description: "Only those with this status." },
      tags: { type: "array", items: { type: "string" }, description: "Only those with all these tags." },
    };
    return {
      name: verb + kind + noun,
      description: `Lets the signed-in user ${verb} a ${thing}.`,
      input: { type: "object", properties, required: ["id"] },
    };
  });
}

const typed = (description, input = { type: "object" }, output = undefined) =>
  defineFunction({ description, input, output, readOnly: true, execute: (given) => given });

const manyFunctions = (count) =>
  Object.fromEntries(
    manyTools(count).map(({ name, description, input }) => [name, typed(description, input)]),
  );

module.exports = { manyFunctions, manyTools, typed };
