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
async function runPool(items, work, { limit, retries = 0 }) {
  if (limit < 1) throw new RangeError(`limit must be at least 1, not ${limit}`);
  const results = [];
  const queue = items.entries();
  async function slot() {
    for (const [index, item] of queue) results[index] = await attempt(item, work, retries);
  }
  await Promise.all(items.slice(0, limit).map(slot));
  return results;
}

async function attempt(item, work, retries) {
  try {
    return { value: await work(item) };
  } catch (error) {
    if (error.transient && retries > 0) return attempt(item, work, retries - 1);
    return { error: error.message };
  }
}

module.exports = { runPool };
