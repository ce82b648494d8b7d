/** Makes text safe as one line of a terminal. Names and messages can come from a guest. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** Tells the user something, as one line of stderr. */
export function report(message: string): void {
  process.stderr.write(`workcell: ${printable(message)}\n`);
}
