import { uniqueSlug } from "./slug.js";

const HEADING = /^(#{1,6}) (.+)$/;
const FENCES = ["```", "~~~"];

function* proseLines(markdown) {
  let fence;
  for (const line of markdown.split(/\r?\n/)) {
    if (fence) {
      if (line.startsWith(fence)) fence = undefined;
    } else {
      fence = FENCES.find((marker) => line.startsWith(marker));
      yield line;
    }
  }
}

export function tableOfContents(markdown) {
  const entries = [];
  const taken = new Set();
  for (const line of proseLines(markdown)) {
    const match = HEADING.exec(line);
    if (!match) continue;
    const text = match[2].trim();
    entries.push({ level: match[1].length, text, anchor: uniqueSlug(text, taken) });
  }
  return entries;
}
