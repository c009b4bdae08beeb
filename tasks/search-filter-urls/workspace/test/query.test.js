import assert from "node:assert/strict";
import { test } from "node:test";
import { withFilters } from "../src/links.js";
import { formatQuery, parseQuery } from "../src/query.js";

test("parses single values", () => {
  assert.deepEqual(parseQuery("?size=m&page=2"), { size: "m", page: "2" });
});

test("collects a repeated key", () => {
  assert.deepEqual(parseQuery("colour=red&colour=blue"), { colour: ["red", "blue"] });
});

test("encodes search terms", () => {
  assert.equal(formatQuery({ q: "salt & pepper" }), "q=salt+%26+pepper");
});

test("changing a filter resets the page", () => {
  assert.equal(withFilters("/mugs?page=3", { size: "l" }), "/mugs?size=l");
});
