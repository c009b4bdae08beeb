import assert from "node:assert/strict";
import { test } from "node:test";
import { decode, encode } from "../src/codes.js";
import { documentFor, shareLink } from "../src/links.js";

const IDS = [
  "3f2b8c1e-9d47-4a60-b5e3-71c0a8d94f26",
  "c81d4e2e-bcf2-11e6-869b-7df92533d2db",
  "ffffffff-0000-4fff-8000-fbefbefbefbe",
];

test("a link leads back to its document", () => {
  for (const id of IDS) assert.equal(documentFor(shareLink(id)), id);
});

test("codes need no escaping", () => {
  for (const id of IDS) assert.match(encode(id), /^[\w-]+$/);
});

test("codes fit on the printed label", () => {
  for (const id of IDS) assert.ok(encode(id).length <= 16, `${encode(id)} is too long`);
});

test("a mangled code is refused", () => {
  assert.throws(() => decode("not a code"), RangeError);
});
