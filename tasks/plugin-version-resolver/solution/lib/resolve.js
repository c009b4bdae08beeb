import { compare, satisfies } from "./versions.js";

export class Unresolvable extends Error {
  name = "Unresolvable";
}

export function resolve(registry, wanted) {
  const chosen = search(registry, Object.entries(wanted), {});
  if (!chosen) throw new Unresolvable(`no versions of ${Object.keys(wanted)} fit together`);
  return chosen;
}

function search(registry, needs, chosen) {
  if (needs.length === 0) return chosen;
  const [[name, range], ...rest] = needs;
  if (name in chosen) return satisfies(chosen[name], range) ? search(registry, rest, chosen) : null;
  const fitting = Object.keys(registry[name] ?? {}).filter((version) => satisfies(version, range));
  for (const version of fitting.sort(compare).reverse()) {
    const more = Object.entries(registry[name][version]);
    const result = search(registry, [...rest, ...more], { ...chosen, [name]: version });
    if (result) return result;
  }
  return null;
}
