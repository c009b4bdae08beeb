"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { setImmediate: turn } = require("node:timers/promises");
const { runPool } = require("../src/pool.js");
const { publish } = require("../src/publish.js");

async function settled(promise) {
  const patience = async () => {
    for (let turns = 0; turns < 200; turns++) await turn();
    return "never settled";
  };
  return Promise.race([promise, patience()]);
}

test("uploads everything", async () => {
  const report = await settled(publish(["a.js", "b.css"], async () => "ok"));
  assert.deepEqual(report, { uploaded: 2, failed: [] });
});

test("reports a rejected file", async () => {
  const upload = async (file) => {
    if (file === "huge.map") throw new Error("413");
  };
  const report = await settled(publish(["huge.map", "a.js"], upload));
  assert.deepEqual(report, { uploaded: 1, failed: ["huge.map"] });
});

test("an empty build", async () => {
  assert.deepEqual(await settled(runPool([], async () => "ok", { limit: 2 })), []);
});
