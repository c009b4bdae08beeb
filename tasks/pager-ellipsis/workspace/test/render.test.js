"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { renderPager } = require("../src/render.js");

test("the current page is not a link", () => {
  assert.equal(renderPager(2, 2), '<a href="?page=1">1</a><b>2</b>');
});

test("a gap is not a link", () => {
  assert.match(renderPager(1, 200), /3<\/a><span>…<\/span><a href="\?page=200">/);
});
