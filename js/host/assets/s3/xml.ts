// S3's answers are flat records, so finding elements by name is all the parsing that they need.

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The markup inside each element with this name. */
export function elements(xml: string, name: string): string[] {
  const pattern = new RegExp(`<${name}(?:\\s[^>]*)?>(.*?)</${name}>`, "gs");
  return Array.from(xml.matchAll(pattern), ([, inner]) => inner as string);
}

/** The text of the first element with this name. */
export function textOf(xml: string, name: string): string | undefined {
  return elements(xml, name)[0]?.replace(
    /&(?:#(x[\da-fA-F]+|\d+)|(amp|lt|gt|quot|apos));/g,
    (_, code: string | undefined, entity: keyof typeof ENTITIES) =>
      code ? String.fromCodePoint(Number(`0${code}`)) : ENTITIES[entity],
  );
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
