import { MessageError } from "./errors.js";
import { category } from "./plurals.js";

const PLURAL = /\{(\w+), plural, one \{([^{}]*)\} other \{([^{}]*)\}\}/g;

export function format(locale, message, values) {
  const valueOf = (name) => {
    if (!Object.hasOwn(values, name)) throw new MessageError(`no value for ${name}`);
    return values[name];
  };
  return message
    .replace(PLURAL, (_, name, one, other) => {
      const branch = category(locale, valueOf(name)) === "one" ? one : other;
      return branch.replaceAll("#", valueOf(name));
    })
    .replace(/\{(\w+)\}/g, (_, name) => valueOf(name));
}
