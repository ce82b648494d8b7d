import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { defineFunction, type JsonSchema } from "workcell";
import { z } from "zod";

type Same<A, B> = [A, B, keyof A] extends [B, A, keyof B] ? (0 extends 1 & A ? never : true) : never;
declare function is<Expected>(): <Found>(found: Found, proof: Same<Found, Expected>) => void;
declare const unknownSchema: JsonSchema;
const description = "";

defineFunction({
  description,
  input: z.object({ n: z.string().transform(Number), unit: z.string().default("m") }),
  output: z.object({ kind: z.enum(["a", "b"]), list: z.array(z.number()) }),
  needsApproval: ({ n }) => n > 1,
  async execute(input) {
    is<{ n: number; unit: string }>()(input, true);
    return { kind: "a", list: [input.n] };
  },
});
defineFunction({
  description,
  input: type({ n: "number" }),
  execute: (input) => is<{ n: number }>()(input, true),
});
defineFunction({
  description,
  input: toStandardJsonSchema(v.object({ n: v.number() })),
  execute: (input) => is<{ n: number }>()(input, true),
});
defineFunction({
  description,
  input: {
    type: "object",
    properties: {
      n: { type: "integer" },
      tags: { type: "array", items: { enum: ["a", "b"] } },
      note: { type: ["string", "null"] },
      either: { anyOf: [{ type: "boolean" }, { const: 1 }] },
    },
    required: ["n"],
  },
  output: { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] },
  execute(input) {
    is<{ n: number; tags?: ("a" | "b")[]; note?: string | null; either?: boolean | 1 }>()(input, true);
    return { ok: true };
  },
});
defineFunction({ description, input: unknownSchema, execute: (input) => is<unknown>()(input, true) });

// @ts-expect-error: the result must fit `output`.
defineFunction({ description, input: {}, output: z.number(), execute: () => "1" });
// @ts-expect-error: likewise.
defineFunction({ description, input: {}, output: { type: "number" }, execute: async () => "1" });
