// Stand in for the expected values that were taken out of the tests, and send what was found.
// start.js supplies job, send, load and require.
"use strict";

const assert = require("node:assert");
const running = new (require("node:async_hooks").AsyncLocalStorage)();
const OTHER = ["object"];
const counts = new Map();

class Hidden {
  constructor(key) {
    this.key = key;
  }
  toString() {
    return "<hidden>";
  }
}

// In the form that `decode` in send_values.py reads.
function encode(value, deep, loose) {
  if (value === undefined) return ["bytes", Buffer.from("undefined").toString("hex")];
  if (typeof value === "number" || (loose && typeof value === "bigint")) {
    return ["float", Object.is(value, -0) ? "-0" : String(value)];
  }
  if (value === null || ["string", "boolean"].includes(typeof value)) return value;
  if (typeof value !== "object" || value instanceof Hidden) return OTHER;
  if (!deep) {
    const primitive = loose && value.valueOf();
    return loose ? encode(Object(primitive) === primitive ? `${value}` : primitive) : OTHER;
  }
  const tag = Object.prototype.toString.call(value);
  const blank = { "[object Array]": [], "[object Object]": {} }[tag];
  if (!blank || !(loose || Object.getPrototypeOf(value) === Object.getPrototypeOf(blank))) {
    return OTHER;
  }
  const inner = (item) => encode(item, deep, loose);
  const keys = Object.keys(value);
  if (Array.isArray(value)) {
    return keys.length === value.length ? ["list", ...Array.from(value, inner)] : OTHER;
  }
  return ["dict", ...keys.map((key) => ["tuple", key, inner(value[key])])];
}

function report(site, key, usual, describe) {
  let data = OTHER;
  try {
    data = describe();
  } catch {} // Such as a cycle, which equals no literal.
  send({ site, key, usual, data, title: running.getStore() ?? "" });
}

const hidden = Object.assign((key) => new Hidden(key), {
  // An assertion that meets no `Hidden` is made as written.
  check:
    (site, name, ofContext, method) =>
    (left, right, ...rest) => {
      const [found, expected] = right instanceof Hidden ? [left, right] : [right, left];
      if (!(expected instanceof Hidden)) return method(left, right, ...rest);
      if (ofContext) method(0, 0); // `t.plan` counts these.
      const describe = () => encode(found, /deep/.test(name), !/strict/i.test(name));
      report(site, expected.key, ofContext || method === assert[name], describe);
    },
  truth: (site, found) => report(site, site, true, () => Boolean(found)),
  // The runner reports late, so each value says which test it belongs to.
  track(body) {
    function tracked(...given) {
      const name = given[0]?.name;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      return running.run(`${name} ${counts.get(name)}`, () => body.apply(this, given));
    }
    return Object.defineProperties(tracked, {
      length: { value: body.length },
      name: { value: body.name },
    });
  },
});

Object.defineProperty(globalThis, "__hidden__", { value: hidden });
