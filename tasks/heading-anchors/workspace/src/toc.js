import { slug } from "./slug.js";

const HEADING = /^(#{1,6}) (.+)$/;

export function tableOfContents(markdown) {
  const entries = [];
  for (const line of markdown.split(/\r?\n/)) {
    const match = HEADING.exec(line);
    if (!match) continue;
    const text = match[2].trim();
    entries.push({ level: match[1].length, text, anchor: slug(text) });
  }
  return entries;
}
