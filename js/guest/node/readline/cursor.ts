// The escape sequences that move a terminal's cursor and clear its screen.

import { codedError, invalidArgValue } from "../../shared/errors.js";

const CSI = "\x1b[";

export const CLEAR_DOWN = `${CSI}0J`;

export function clearing(direction: number): string {
  if (direction < 0) return `${CSI}1K`;
  return direction > 0 ? `${CSI}0K` : `${CSI}2K`;
}

export function placing(x: unknown, y: unknown): string {
  if (Number.isNaN(x)) throw invalidArgValue("x", x);
  if (Number.isNaN(y)) throw invalidArgValue("y", y);
  if (typeof x === "number") return typeof y === "number" ? `${CSI}${y + 1};${x + 1}H` : `${CSI}${x + 1}G`;
  if (typeof y !== "number") return "";
  throw codedError(TypeError, "ERR_INVALID_CURSOR_POS", "Cannot set cursor row without setting its column");
}

function step(distance: number, back: string, forward: string): string {
  return distance ? `${CSI}${Math.abs(distance)}${distance < 0 ? back : forward}` : "";
}

export const moving = (dx: number, dy: number) => step(dx, "D", "C") + step(dy, "A", "B");
