"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { pageList } = require("../src/pages.js");

test("a single page", () => {
  assert.deepEqual(pageList(1, 1), [1]);
});

test("lists every page", () => {
  assert.deepEqual(pageList(1, 9), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test("rejects a page past the end", () => {
  assert.throws(() => pageList(4, 3), RangeError);
});
