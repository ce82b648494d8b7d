// Libraries for data and text give the same answers in a guest as they do in Node.
const { inGuest, inNode, openWithLibrary } = require("../support/libraries.js");

const ORDERS = Array.from({ length: 500 }, (_, id) => ({
  id,
  city: ["Oslo", "São Paulo", '"Quoted", with\na break', "東京"][id % 4],
  cents: (id * 7919) % 10_000,
}));

async function agreed(name, work, input, backendOptions) {
  const answer = await inGuest(openWithLibrary(name, backendOptions), name, work, input);
  expect(answer).toEqual(inNode(name, work, input));
  return answer;
}

test("lodash-es groups, clones and debounces", async () => {
  const work = async (_, orders) => {
    const totals = _.mapValues(_.groupBy(orders, "city"), (group) => _.sumBy(group, "cents"));
    const nested = { when: new Date(0), seen: new Set([1]), bytes: new Uint8Array([1, 2]) };
    const last = await new Promise((resolve) => orders.map(_.debounce(resolve, 5)));
    const dearest = _.orderBy(orders, "cents", "desc").slice(0, 3);
    return { totals, dearest, last, isCloned: _.isEqual(_.cloneDeep(nested), nested) };
  };
  expect(await agreed("lodash-es", work, ORDERS)).toMatchObject({ last: { id: 499 }, isCloned: true });
});

test("lodash-es compiles a template only with allowEval", async () => {
  const work = (_) => _.template("<%- city %>!")({ city: "<Oslo>" });
  expect(await agreed("lodash-es", work, null, { allowEval: true })).toBe("&lt;Oslo&gt;!");
  const workspace = openWithLibrary("lodash-es", { allowEval: false });
  await expect(inGuest(workspace, "lodash-es", work)).rejects.toThrow("EvalError");
});

test.each([false, true])("zod validates and describes a schema, with allowEval %s", async (allowEval) => {
  const work = async ({ z }, orders) => {
    const order = z.object({ id: z.int(), city: z.string().min(2), cents: z.number().max(9900) });
    const contact = z.object({ site: z.url(), mail: z.email(), key: z.base64() });
    const isFree = z.string().refine(async (name) => name !== "taken");
    return {
      tooDear: z.array(order).safeParse(orders).error.issues,
      good: contact.parse({ site: "https://example.com/a", mail: "a@example.com", key: "aGk=" }),
      bad: contact.safeParse({ site: "no", mail: "no", key: "*" }).error.issues.map(({ path }) => path[0]),
      isFree: (await isFree.safeParseAsync("taken")).success,
      schema: z.toJSONSchema(order),
    };
  };
  const { tooDear, bad } = await agreed("zod", work, ORDERS, { allowEval });
  expect(tooDear).toHaveLength(ORDERS.filter(({ cents }) => cents > 9900).length);
  expect(bad).toEqual(["site", "mail", "key"]);
});

test("yaml edits a document and keeps its comments", async () => {
  const work = (yaml, orders) => {
    const text = "# ports\nbase: &base { port: 80 }\nweb:\n  <<: *base\n  key: !!binary aGk=\n";
    const document = yaml.parseDocument(text, { merge: true });
    document.setIn(["base", "port"], 8080);
    const { port, key } = document.toJS().web;
    const fault = yaml.parseDocument("a: [1\nb: 2").errors[0].message;
    return { edited: String(document), port, key: [...key], fault, back: yaml.parse(yaml.stringify(orders)) };
  };
  expect(await agreed("yaml", work, ORDERS)).toMatchObject({
    port: 8080,
    key: [104, 105],
    back: ORDERS,
  });
});

test("papaparse writes CSV, and reads it from text and from a Node stream", async () => {
  const work = async ({ default: Papa }, orders) => {
    const { Readable } = await import("node:stream");
    const csv = Papa.unparse(orders);
    const options = { header: true, dynamicTyping: true };
    const streamed = [];
    await new Promise((complete, error) => {
      const step = ({ data }) => streamed.push(data);
      Papa.parse(Readable.from(csv.match(/.{1,1000}/gs)), { ...options, step, complete, error });
    });
    return { csv, parsed: Papa.parse(csv, options).data, streamed };
  };
  const answer = await agreed("papaparse", work, ORDERS);
  expect(answer).toMatchObject({ parsed: ORDERS, streamed: ORDERS });
});

test("date-fns does calendar arithmetic, and formats through Intl", async () => {
  const work = (dates) => {
    const start = dates.parse("31/01/2024", "dd/MM/yyyy", new Date(0));
    const end = dates.addMonths(start, 1);
    return {
      end: dates.format(end, "EEEE do MMMM yyyy"),
      workingDays: dates.differenceInBusinessDays(end, start),
      weeks: dates.eachWeekOfInterval({ start, end }).map((week) => dates.getISOWeek(week)),
      german: dates.intlFormat(end, { dateStyle: "long" }, { locale: "de" }),
    };
  };
  expect(await agreed("date-fns", work)).toMatchObject({ end: "Thursday 29th February 2024" });
});

test("marked renders this project's README", async () => {
  const readme = require("node:fs").readFileSync(`${__dirname}/../../README.md`, "utf8");
  const html = await agreed("marked", ({ marked }, text) => marked.parse(text, { async: true }), readme);
  expect(html).toMatch(/^<h1>workcell<\/h1>.*<table>/s);
});
