"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { verdict, words } = require("../src/filter.js");

test("splits words in any script", () => {
  assert.deepEqual(words("Très bien, 10/10"), ["très", "bien", "10", "10"]);
});

test("holds an advertisement", () => {
  assert.equal(verdict("Cheap followers, click here to claim your prize"), "hold");
});

test("publishes a question", () => {
  assert.equal(verdict("Does this recipe work with oat milk?"), "publish");
});

test("publishes other languages", () => {
  assert.equal(verdict("Vielen Dank, das hat gut funktioniert"), "publish");
});
