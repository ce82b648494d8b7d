// Typed functions that wait for approval, in applications that are killed and started again.
const { defineFunction, unsafeToRepeat } = require("workcell");
const { z } = require("zod");
const { expect, storiesOf } = require("../support/durable.js");

const story = storiesOf(__filename);
const PAY = "export default () => host.pay({ sum: 5 }).catch(({ code, message }) => [code, message]);";
const YES = { approved: true };

/** Opens the application with `pay`, whose calls are noted. */
function openShop(app, { wrap = (fn) => fn, execute = () => "paid", ...definition } = {}, options = {}) {
  const pay = defineFunction({
    description: "Pays.",
    input: z.object({ sum: z.number(), unit: z.string().default("EUR") }),
    needsApproval: true,
    execute(input, context) {
      app.calls.push({ name: "pay", args: [`${input.sum} ${input.unit}`] });
      return execute(input, context);
    },
    ...definition,
  });
  app.open({ host: { pay: wrap(pay) }, ...options });
}

const asks = (definition) => async (app) => {
  openShop(app, definition);
  await app.start(PAY);
  app.memo.payload = (await app.waiting())[0].payload;
};

async function answered(app, answer, definition) {
  openShop(app, definition);
  await app.answerAll(answer);
  return await app.value();
}

for (const wrap of [undefined, unsafeToRepeat]) {
  story(
    `a wait outlives a crash, and the call then runs once (${wrap?.name})`,
    asks({ wrap }),
    async (app) => {
      const input = { sum: 5, unit: "EUR" };
      expect(app.memo.payload).toEqual({ type: "approval", name: "pay", input });
      expect(await answered(app, YES, { wrap })).toBe("paid");
      expect(app.noted("pay")).toEqual(["5 EUR"]);
    },
  );
}

const changing = z.object({
  sum: z.number().transform(BigInt),
  key: z.string().default(() => crypto.randomUUID()),
  at: z.date().default(() => new Date()),
});

story(
  "execute gets the input that was shown, though defaults differ",
  asks({ input: changing }),
  async (app) => {
    const execute = ({ sum, key, at }) => ({ sum: `${sum + 0n}`, key, at: at.toISOString() });
    expect(await answered(app, YES, { input: changing, execute })).toEqual(app.memo.payload.input);
  },
);

for (const answer of [{ approved: false, reason: "Too much" }, { approved: "true" }, true, null]) {
  story(`${JSON.stringify(answer)} refuses, even if approval is no longer needed`, asks(), async (app) => {
    expect(await answered(app, answer, { needsApproval: false })).toEqual([
      "ERR_NOT_APPROVED",
      answer?.reason ? "pay was not approved: Too much" : "pay was not approved.",
    ]);
    expect(app.noted("pay")).toEqual([]);
  });
}

story(
  "an approved call is not repeated after a crash",
  asks(),
  async (app) => {
    openShop(app, { execute: () => new Promise(() => app.stalls.push(null)) });
    await app.answerAll(YES);
    await app.stalled();
  },
  async (app) => {
    openShop(app);
    expect((await app.result()).error.code).toBe("ERR_UNSAFE_TO_REPEAT");
    expect(app.noted("pay")).toHaveLength(1);
  },
);

story("needsApproval sees only valid input, and may let it through", async (app) => {
  const seen = [];
  openShop(app, { needsApproval: async (input, { access }) => seen.push([input, access]) < 0 });
  await app.start(
    "export default async () => [await host.pay().catch((e) => e.code), await host.pay({ sum: 1 })];",
  );
  expect(await app.value()).toEqual(["ERR_INVALID_ARGUMENTS", "paid"]);
  expect(seen).toEqual([[{ sum: 1, unit: "EUR" }, "read-write"]]);
});

story("only a replay run can ask", async (app) => {
  openShop(app, {}, { onInterrupt: "fail" });
  await app.start(PAY);
  expect(await app.value()).toEqual(["ENOTSUP", expect.stringMatching(/approval.*replay/)]);
  expect(app.noted("pay")).toEqual([]);
});

const ownWait = { needsApproval: false, execute: (_, context) => context.interrupt("Which card?") };

story("a call that needs no approval can wait for itself", asks(ownWait), async (app) => {
  expect(await answered(app, "Visa", ownWait)).toBe("Visa");
});

story("the answer to another question approves nothing", asks(ownWait), async (app) => {
  expect((await answered(app, YES))[0]).toBe("ERR_INVALID_STATE");
});

story("an approved call cannot wait again", asks(), async (app) => {
  expect(await answered(app, YES, { execute: ownWait.execute })).toEqual([
    "ERR_INVALID_STATE",
    expect.stringContaining("approval"),
  ]);
});

story("one approval does not cover a typed function that execute calls", asks(), async (app) => {
  const inner = defineFunction({ description: "", input: {}, needsApproval: true, execute: () => "ran" });
  expect((await answered(app, YES, { execute: (_, context) => inner([], context) }))[0]).toBe(
    "ERR_INVALID_STATE",
  );
});
