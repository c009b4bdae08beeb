/** The text as it goes to the SMS gateway, which wants a single line. */
export function smsText(text) {
  return text.replace(/\s+/g, " ").trim();
}
