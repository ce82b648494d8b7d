// The rules of a time zone, as the engine's `Intl` knows them.

import { engineIntl, load } from "../../core/index.js";

const DAY_MS = 86_400_000;
const MAX_TIME = 8.64e15;
const MAX_CACHED_DAYS = 4096;

export interface Zone {
  name: string;
  /** What to add to a time to get the wall clock's, in milliseconds. */
  offsetAt(time: number): number;
  /** Such as "Central European Summer Time". */
  titleAt(time: number): string;
}

const UTC: Zone = { name: "UTC", offsetAt: () => 0, titleAt: () => "Coordinated Universal Time" };

function formatIn(timeZone: string, timeZoneName: "long" | "longOffset"): Intl.DateTimeFormat {
  return new engineIntl.DateTimeFormat("en-US", { timeZone, timeZoneName, year: "numeric" });
}

/** Each format gives a year, and then what was asked for. */
function labelAt(format: Intl.DateTimeFormat, time: number): string {
  const text = format.format(Math.max(-MAX_TIME, Math.min(time, MAX_TIME)));
  return text.slice(text.indexOf(" ") + 1);
}

function zoneNamed(name: string): Zone {
  const offsets = formatIn(name, "longOffset");
  let titles: Intl.DateTimeFormat | undefined;
  const byDay = new Map<number, number>();

  function lookUp(time: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(labelAt(offsets, time)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (+hours * 3600 + +minutes * 60 + +seconds);
  }

  function atStartOf(day: number): number {
    if (byDay.size >= MAX_CACHED_DAYS) byDay.clear();
    if (!byDay.has(day)) byDay.set(day, lookUp(day * DAY_MS));
    return byDay.get(day) as number;
  }

  return {
    name,
    offsetAt(time) {
      const day = Math.floor(time / DAY_MS);
      const offset = atStartOf(day);
      return offset === atStartOf(day + 1) ? offset : lookUp(time);
    },
    titleAt(time) {
      titles ??= formatIn(name, "long");
      return labelAt(titles, time);
    },
  };
}

/** The zone that a `TZ` variable means. As for Node, that is UTC if it names none. */
export function zoneOf(variable: string): Zone {
  const name = variable.replace(/^:/, "").replace(/^.*zoneinfo\//, "");
  if (name === "UTC") return UTC;
  // POSIX counts hours to the west, and so do the names under Etc.
  const hours = /^[A-Za-z]{3,}([+-]?\d{1,2})$/.exec(name)?.[1];
  try {
    return zoneNamed(hours === undefined ? name : `Etc/GMT${+hours < 0 ? "" : "+"}${+hours}`);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  if (!/^(<.+>|[A-Za-z]{3,})[+-]?\d/.test(name)) return UTC;
  const message = `TZ cannot be the rule "${variable}". Give it the name of a zone, such as "Europe/Paris".`;
  const { codedError } = load<typeof import("../../shared/errors.js")>("shared/errors");
  throw codedError(RangeError, "ERR_NOT_SUPPORTED", message);
}

/** The time at which the zone's clocks show `wall`: the first if they do so twice, and as if they had not jumped if never. */
export function timeOf(zone: Zone, wall: number): number {
  if (Number.isNaN(wall)) return wall;
  const [before, after] = [zone.offsetAt(wall - DAY_MS), zone.offsetAt(wall + DAY_MS)];
  const isAfter = zone.offsetAt(wall - before) !== before && zone.offsetAt(wall - after) === after;
  return wall - (isAfter ? after : before);
}
