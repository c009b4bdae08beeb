import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { MessageError } from "../src/errors.js";
import { format } from "../src/format.js";

test("fills in a value", () => {
  assert.equal(format("en", "Hello, {name}!", { name: "there" }), "Hello, there!");
});

test("picks a plural form", () => {
  assert.equal(format("en", "{n, plural, one {# item} other {# items}}", { n: 3 }), "3 items");
});

test("a missing value is an error", () => {
  assert.throws(() => format("en", "Hello, {name}!", {}), MessageError);
});

test("the release check passes", () => {
  const script = fileURLToPath(new URL("../scripts/check-locales.js", import.meta.url));
  const { status, stderr } = spawnSync(process.execPath, [script], { encoding: "utf8" });
  assert.equal(status, 0, stderr);
});
