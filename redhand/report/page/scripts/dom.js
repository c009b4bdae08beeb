// Building elements. Every string goes through `spelled`, and none is ever parsed as markup.
"use strict";

// What `redhand.text.printable` spells out: controls, bidirectional marks and undecodable bytes.
const UNSAFE = /([\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff])/gu;
const MOST_MARKED_CONTROLS = 400;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);

function spell(character) {
  if (character === "\r") return "\\r";
  const code = character.charCodeAt(0).toString(16);
  return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
}

const printable = (text) => text.replace(UNSAFE, spell);
const oneLine = (text) => text.replaceAll("\n", "\\n");

function spelled(text) {
  const parts = text.split(UNSAFE);
  if (parts.length > 2 * MOST_MARKED_CONTROLS) return [printable(text)];
  return parts.map((part, n) => (n % 2 ? h("span.control", spell(part)) : part));
}

/** Children may be nested lists; null, undefined, false and "" stand for nothing. */
function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .flatMap((child) => (child instanceof Node ? [child] : spelled(String(child))));
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const node of nodes(children)) element.append(node);
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, printable(String(value)));
  }
  return fill(element, rest);
}

/** `h("a.button", {href, click() {}}, "text", child)`; a function is an event listener. */
function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG_NAMESPACE, tag), selector, rest);
}

/** A fold whose content is made when it is first opened. */
function fold(selector, summary, content, open = false) {
  const element = h(`details.${selector}`, { open }, h("summary", summary));
  const draw = () => element.append(...nodes([content()]));
  if (open) draw();
  else element.addEventListener("toggle", draw, { once: true });
  return element;
}

function setCurrent(element, value) {
  if (value) element.setAttribute("aria-current", value);
  else element.removeAttribute("aria-current");
}
