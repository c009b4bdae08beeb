"use strict";

const { setImmediate: turn } = require("node:timers/promises");
const { runPool } = require("../src/pool.js");

/**
 * `outcomes` says what each call for an item does. Calls end one at a time, in the order of
 * `finishing`; an outcome of "throws" ends at once, without a promise.
 */
async function play(outcomes, finishing, options) {
  const events = [];
  const pending = new Map();
  function work(item) {
    events.push(`+${item}`);
    const outcome = outcomes[item].shift();
    if (outcome === "throws") throw new Error(outcome);
    return new Promise((resolve, reject) => {
      const error = Object.assign(new Error(outcome), { transient: outcome?.startsWith("busy") });
      pending.set(item, () => (outcome === "ok" ? resolve(item.toUpperCase()) : reject(error)));
    });
  }
  let results = "never settled";
  runPool(Object.keys(outcomes), work, options).then(
    (value) => (results = structuredClone(value)),
    (error) => (results = error.name),
  );
  for (const item of finishing) {
    await idle();
    events.push(`-${item}`);
    pending.get(item)?.();
  }
  await idle();
  return { events: events.join(" "), results };
}

async function idle() {
  for (let turns = 0; turns < 20; turns++) await turn();
}

module.exports = { play };
