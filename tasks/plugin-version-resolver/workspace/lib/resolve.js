import { compare, satisfies } from "./versions.js";

export class Unresolvable extends Error {
  name = "Unresolvable";
}

export function resolve(registry, wanted) {
  const chosen = {};
  const queue = Object.entries(wanted);
  for (const [name, range] of queue) {
    if (name in chosen) {
      if (!satisfies(chosen[name], range)) throw new Unresolvable(`version conflict on ${name}`);
      continue;
    }
    const fitting = Object.keys(registry[name] ?? {}).filter((version) => satisfies(version, range));
    if (fitting.length === 0) throw new Unresolvable(`no version of ${name} matches ${range}`);
    chosen[name] = fitting.sort(compare).at(-1);
    queue.push(...Object.entries(registry[name][chosen[name]]));
  }
  return chosen;
}
