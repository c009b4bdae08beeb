"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { handle } = require("../src/handler.js");
const deliveries = require("./deliveries.json");

const settings = { secrets: ["example-old", "example-new"], now: 1714550402 };

test("an ordinary delivery", () => {
  assert.deepEqual(handle(deliveries.ordinary, settings), { status: 200, paid: "A-1041" });
});

test("a delivery with two signatures", () => {
  assert.deepEqual(handle(deliveries.twoSignatures, settings), { status: 200, paid: "A-1041" });
});

test("a delivery from the provider's new region", () => {
  assert.deepEqual(handle(deliveries.indented, settings), { status: 200, paid: "A-1042" });
});

test("a delivery signed with the new secret", () => {
  assert.deepEqual(handle(deliveries.newSecretOnly, settings), { status: 200, paid: "A-1043" });
});

test("a request without a signature", () => {
  assert.deepEqual(handle({ headers: {}, body: "{}" }, settings), { status: 401 });
});
