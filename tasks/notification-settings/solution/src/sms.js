const SEGMENT = 160;

/** The text as it goes to the SMS gateway, which wants a single line. */
export function smsText(text) {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  if (characters.length <= SEGMENT) return characters.join("");
  const head = characters.slice(0, SEGMENT);
  const end = head.includes(" ") ? head.lastIndexOf(" ") : SEGMENT - 1;
  return `${head.slice(0, end).join("")}…`;
}
