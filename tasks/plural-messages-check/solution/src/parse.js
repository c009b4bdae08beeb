import { MessageError } from "./errors.js";

/** A message as a list of parts: text, `{ name }`, or `{ name, type, branches }`. */
export function parse(message) {
  let rest = message;

  function take(pattern) {
    const match = pattern.exec(rest);
    if (match) rest = rest.slice(match[0].length);
    return match;
  }

  function need(pattern) {
    const match = take(pattern);
    if (!match) throw new MessageError(`cannot read "${message}" from "${rest}"`);
    return match;
  }

  function parts() {
    const found = [...take(/^[^{}]*/)];
    while (take(/^\{/)) found.push(argument(), ...take(/^[^{}]*/));
    return found;
  }

  function argument() {
    const [, name] = need(/^\s*(\w+)\s*/);
    if (take(/^\}/)) return { name };
    const [, type] = need(/^,\s*(plural|select)\s*,/);
    const branches = new Map();
    while (!take(/^\s*\}/)) {
      const [, key] = need(/^\s*([^\s{}]+)\s*\{/);
      branches.set(key, parts());
      need(/^\}/);
    }
    if (!branches.has("other")) throw new MessageError(`${name} has no "other" branch`);
    return { name, type, branches };
  }

  const all = parts();
  need(/^$/);
  return all;
}
