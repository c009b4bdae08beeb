import { MessageError } from "./errors.js";
import { parse } from "./parse.js";
import { category } from "./plurals.js";

export function format(locale, message, values) {
  const render = (parts, number) => parts.map((part) => renderPart(part, number)).join("");

  function renderPart(part, number) {
    if (typeof part === "string") return part.replaceAll("#", number);
    const { name, type, branches } = part;
    if (!Object.hasOwn(values, name)) throw new MessageError(`no value for ${name}`);
    const value = values[name];
    if (!type) return String(value);
    const keys = type === "plural" ? [`=${value}`, category(locale, value)] : [String(value)];
    const key = keys.find((candidate) => branches.has(candidate)) ?? "other";
    return render(branches.get(key), type === "plural" ? value : number);
  }

  return render(parse(message), "#");
}
