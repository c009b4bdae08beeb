import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Unresolvable, resolve } from "../lib/resolve.js";

const registry = JSON.parse(readFileSync(new URL("registry.json", import.meta.url), "utf8"));

test("takes the newest versions", () => {
  assert.deepEqual(resolve(registry, { gallery: "*" }), { gallery: "3.0", core: "2.0", thumbs: "1.0" });
});

test("gallery together with seo", () => {
  assert.deepEqual(resolve(registry, { gallery: "*", seo: "*" }), {
    gallery: "2.3",
    seo: "3.1",
    core: "1.10",
  });
});

test("forms on a site that is pinned to an old core", () => {
  assert.deepEqual(resolve(registry, { core: "1.4", forms: "*" }), {
    core: "1.4",
    forms: "1.0",
    mailer: "1.5",
  });
});

test("a plug-in that does not exist", () => {
  assert.throws(() => resolve(registry, { shop: "*" }), Unresolvable);
});
