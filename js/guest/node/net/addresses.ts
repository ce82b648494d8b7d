const OCTET = /^(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$/;
const GROUP = /^[\da-f]{1,4}$/i;
const ZONE = /%[\da-z.:-]+$/i;

export function isIPv4(input: unknown): boolean {
  const octets = `${input}`.split(".", 5);
  return octets.length === 4 && octets.every((octet) => OCTET.test(octet));
}

export function isIPv6(input: unknown): boolean {
  const text = `${input}`.replace(ZONE, "");
  const tailAt = text.lastIndexOf(":") + 1;
  // A dotted tail stands for two groups.
  const halves = (isIPv4(text.slice(tailAt)) ? `${text.slice(0, tailAt)}0:0` : text).split("::", 3);
  const groups = halves.flatMap((half) => (half ? half.split(":", 9) : []));
  const fits = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return fits && groups.every((group) => GROUP.test(group));
}

export function isIP(input: unknown): 0 | 4 | 6 {
  if (isIPv4(input)) return 4;
  return isIPv6(input) ? 6 : 0;
}
