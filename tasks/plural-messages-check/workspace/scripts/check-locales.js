import { readFileSync, readdirSync } from "node:fs";
import { format } from "../src/format.js";

const folder = new URL("../locales/", import.meta.url);
const problems = new Set();

for (const file of readdirSync(folder)) {
  const messages = JSON.parse(readFileSync(new URL(file, folder), "utf8"));
  for (const [key, message] of Object.entries(messages)) {
    for (const count of [0, 1, 2, 5, 22]) {
      try {
        const text = format(file.replace(".json", ""), message, { count, name: "X", method: "card" });
        if (/[{}#]|undefined/.test(text)) problems.add(`${file}: ${key}: syntax shows in the text`);
      } catch (error) {
        problems.add(`${file}: ${key}: ${error.message}`);
      }
    }
  }
}

for (const problem of problems) console.error(problem);
process.exit(problems.size > 0 ? 1 : 0);
