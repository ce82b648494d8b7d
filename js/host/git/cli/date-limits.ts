import { parseMoment } from "../repo/identity.js";

const DAY = 86_400;
const SECONDS: Record<string, number> = { second: 1, minute: 60, hour: 3600, day: DAY, week: 7 * DAY };
const NUMBERS = "zero one two three four five six seven eight nine ten".split(" ");
const SPAN = new RegExp(
  `(\\d+|last|${NUMBERS.join("|")}) ?(second|minute|hour|day|week|month|year)s? ?`,
  "gy",
);

/** The time that `--since` or `--until` gives, in seconds. Where git would guess, this throws. */
export function parseDateLimit(text: string): number {
  const date = new Date();
  const now = Math.floor(date.getTime() / 1000);
  const words = text
    .trim()
    .toLowerCase()
    .replace(/[. _]+/g, " ")
    .replace(/ ago$/, "")
    .replace("yesterday", "1 day");
  if (words === "now" || words === "today") return now;
  if (words === "midnight") return now - (now % DAY);
  if (words !== "" && words.replace(SPAN, "") === "") {
    for (const [, number = "", unit = ""] of words.matchAll(SPAN)) {
      const count = number === "last" ? 1 : /\d/.test(number) ? Number(number) : NUMBERS.indexOf(number);
      if (unit in SECONDS) date.setTime(date.getTime() - count * 1000 * (SECONDS[unit] as number));
      else date.setUTCMonth(date.getUTCMonth() - count * (unit === "year" ? 12 : 1));
    }
    return Math.floor(date.getTime() / 1000) || 0;
  }
  // A day alone stands for this time on that day.
  const isDay = /^\d{4}[-./]\d\d?[-./]\d\d?$/.test(text);
  return isDay ? parseMoment(`${text} 00:00`).timestamp + (now % DAY) : parseMoment(text).timestamp;
}
