import assert from "node:assert/strict";
import { test } from "node:test";
import { acceptedVersion } from "../src/verify.js";

test("devices accept the current release", () => {
  assert.equal(acceptedVersion("release/manifest"), "2.4.1");
});

test("devices can still roll back", () => {
  assert.equal(acceptedVersion("release/archive/2.4.0"), "2.4.0");
});
