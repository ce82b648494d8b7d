import { canFold } from "../edit/loose.js";

/** Whether Unicode has several ways to write `text`. */
export const hasForms = (text: string) => canFold(text) && text.normalize("NFC") !== text.normalize("NFD");

/** A letter with its accents, or a Hangul syllable in its parts. */
const CHARACTER = /\P{M}[\p{M}\u1160-\u11ff]*/gu;

/** `text`, with each character that can be written in several ways replaced by a `choice` of them. */
export function inEachForm(text: string, choice: (forms: string[]) => string): string {
  if (!hasForms(text)) return text;
  return text.replace(CHARACTER, (character) => {
    const forms = new Set([character, character.normalize("NFC"), character.normalize("NFD")]);
    return forms.size > 1 ? choice([...forms]) : character;
  });
}
