// The report in TAP, which is what Node 22 prints when its output is no terminal.

import { load, write } from "../../core/index.js";
import type { Failure, Test } from "./tree.js";

const CANCELLATIONS = ["cancelledByParent", "testAborted", "testTimeoutFailure"];

const counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };

const inspect = (value: unknown) =>
  load<typeof import("../../shared/inspect.js")>("shared/inspect").inspect(value, { breakLength: Infinity });

const escaped = (text: string) => text.replace(/[\\#]/g, "\\$&").replaceAll("\n", "\\\\n");
const indented = (lines: string[], indent: string) => lines.map((line) => indent + line);
const rounded = (ms: number) => Number(ms.toFixed(6));

function print(lines: string[], depth: number): void {
  write(false, `${indented(lines, "    ".repeat(depth)).join("\n")}\n`);
}

function yamlOf(name: string, value: unknown, parents: unknown[] = []): string[] {
  if (value === undefined) return [];
  if (value === null) return [`${name}: ~`];
  if (typeof value === "string" && value.includes("\n")) {
    return [`${name}: |-`, ...indented(value.split(/\r?\n/), "  ")];
  }
  if (typeof value !== "object") return [`${name}: ${typeof value === "number" ? value : inspect(value)}`];
  if (parents.includes(value)) return [`${name}: <Circular>`];
  if (value instanceof Date) return [`${name}: ${value.toJSON()}`];
  const fields = Object.entries(value).flatMap(([key, field]) => yamlOf(key, field, [...parents, value]));
  return [`${name}:`, ...indented(fields, "  ")];
}

function describeFailure({ type, cause }: Failure): string[] {
  const error = (cause instanceof Error ? cause : {}) as Record<string, unknown>;
  const fields = {
    failureType: type,
    error: error.message ?? (typeof cause === "string" ? cause : inspect(cause)),
    code: error.code ?? "ERR_TEST_FAILURE",
    name: error.name === "Error" ? undefined : error.name,
    ...("expected" in error && { expected: error.expected, actual: error.actual, operator: error.operator }),
  };
  const frames = `${error.stack}`.match(/(?<=^ +at ).*/gm);
  return [
    ...Object.entries(fields).flatMap(([name, value]) => yamlOf(name, value)),
    ...(frames ? ["stack: |-", ...indented(frames, "  ")] : []),
  ];
}

function directiveOf({ skip, todo }: Test): string {
  const reason = skip || todo;
  if (!reason) return "";
  return ` # ${skip ? "SKIP" : "TODO"}${typeof reason === "string" ? ` ${escaped(reason)}` : ""}`;
}

function outcomeOf({ skip, todo, failure }: Test): keyof typeof counts {
  if (skip) return "skipped";
  if (todo) return "todo";
  if (!failure) return "pass";
  return CANCELLATIONS.includes(failure.type) ? "cancelled" : "fail";
}

const commentsOf = (test: Test) => test.diagnostics.map((text) => `# ${escaped(text)}`);

/** Prints a test that has ended, with its subtests. */
export function reportTest(test: Test, number: number, depth = 0): void {
  const { children, failure, kind } = test;
  counts[kind === "suite" ? "suites" : "tests"]++;
  if (kind === "test") counts[outcomeOf(test)]++;
  print([`# Subtest: ${escaped(test.name)}`], depth);
  for (const [index, child] of children.entries()) reportTest(child, index + 1, depth + 1);
  if (children.length > 0) print([`1..${children.length}`], depth + 1);
  const details = [
    `duration_ms: ${rounded(test.duration)}`,
    `type: '${kind}'`,
    ...(failure ? [...yamlOf("location", test.location), ...describeFailure(failure)] : []),
  ];
  const verdict = `${failure ? "not ok" : "ok"} ${number} - ${escaped(test.name)}${directiveOf(test)}`;
  print([verdict, ...indented(["---", ...details, "..."], "  "), ...commentsOf(test)], depth);
}

export const reportStart = () => print(["TAP version 13"], 0);

export function reportEnd(root: Test): void {
  const totals = Object.entries({ ...counts, duration_ms: rounded(root.duration) });
  const failure = root.failure?.type === "hookFailed" ? describeFailure(root.failure) : [];
  print(
    [
      `1..${root.children.length}`,
      ...indented(failure, "# "),
      ...commentsOf(root),
      ...totals.map(([name, total]) => `# ${name} ${total}`),
    ],
    0,
  );
}
