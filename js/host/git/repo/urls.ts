/** `text`, with the user and password taken out of every URL in it. */
export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^\s/]*@/g, "$1");
}

/** A URL as it may be printed or recorded. A query can hold a token too. */
export function shownUrl(url: string): string {
  return withoutCredentials(url).replace(/[?#].*/s, "");
}

/** Where a clone goes when the command line does not say. */
export function directoryFor(url: string, isBare: boolean): string | undefined {
  const path = url.replace(/^\w+:\/\/([^/]*@)?/, "").replace(/[?#].*/s, "");
  const name = path.split("/").findLast((segment) => segment !== "" && segment !== ".git");
  const directory = name?.replace(/\.git$|:\d+$/, "");
  if (!directory || /^\.\.?$/.test(directory)) return undefined;
  return isBare ? `${directory}.git` : directory;
}

/** The URL as git records it. */
export function sourceOf(url: string): string {
  return shownUrl(url)
    .replace(/(?<!\/)\/+$/, "")
    .replace(/\.git$/, "");
}
