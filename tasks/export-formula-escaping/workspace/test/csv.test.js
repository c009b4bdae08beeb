"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { toCsv } = require("../src/csv.js");

test("quotes separators", () => {
  assert.equal(toCsv([["a,b", 'say "hi"']]), '"a,b","say ""hi"""\n');
});

test("defuses a formula", () => {
  assert.equal(toCsv([["=1+1", "@SUM(A1)"]]), "'=1+1,'@SUM(A1)\n");
});

test("keeps negative numbers", () => {
  assert.equal(toCsv([[-5]]), "-5\n");
});
