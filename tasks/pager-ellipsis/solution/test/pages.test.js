"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { pageList } = require("../src/pages.js");

test("a single page", () => {
  assert.deepEqual(pageList(1, 1), [1]);
});

test("leaves out distant pages", () => {
  assert.deepEqual(pageList(1, 9), [1, 2, 3, "…", 9]);
});

test("rejects a page past the end", () => {
  assert.throws(() => pageList(4, 3), RangeError);
});
