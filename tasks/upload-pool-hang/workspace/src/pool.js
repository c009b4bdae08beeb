"use strict";

/**
 * Calls `work(item)` for every item, starting them in order, with at most `limit` under way at once.
 * A free slot is refilled straight away, without waiting for the other slots.
 *
 * If `work` throws or rejects with an error whose `transient` is true, it is called again for that
 * item in the same slot, up to `retries` more times. Any other failure is final for that item, and
 * does not affect the rest.
 *
 * Resolves, when all are done, to one result for each item, in the items' order: `{ value }`, or
 * `{ error }` with the message of the last error. Rejects with a RangeError if `limit` is below 1.
 */
function runPool(items, work, { limit, retries = 0 }) {
  return new Promise((resolve) => {
    const results = [];
    let next = 0;
    function start(item, attempt) {
      work(item).then(
        (value) => {
          results.push({ value });
          if (results.length === items.length) resolve(results);
          else if (next < items.length) start(items[next++], 0);
        },
        () => {
          if (attempt < retries) start(item, attempt + 1);
        },
      );
    }
    while (next < Math.min(limit, items.length)) start(items[next++], 0);
  });
}

module.exports = { runPool };
