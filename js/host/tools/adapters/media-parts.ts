/**
 * The parts of a tool result that has an attachment. A tool cannot ask which provider it serves, but one whose
 * results hold only text, as OpenAI's Chat API's do, shows itself: it turns this list, alone, into JSON. It then
 * gets a sentence in place of the base64. The class outlasts the `map` that libraries put the parts through.
 */
export class MediaParts extends Array<object> {
  /** `key` is empty only at the top, and not where the list is stored or sent as part of a message. */
  toJSON(key: string): object[] {
    if (key !== "") return [...this];
    // The first part is a line of text, whose field each library names in its own way.
    const [line = {}] = this;
    return [line, { type: "text", ["content" in line ? "content" : "text"]: NOT_ATTACHED }];
  }
}

export const NOT_ATTACHED = "This file cannot be attached: this model's tool results cannot hold it.";
