import assert from "node:assert/strict";
import { test } from "node:test";
import { problems } from "../src/passwords.js";

test("a passphrase is fine", () => {
  assert.deepEqual(problems("marmalade on the tram", "stores"), []);
});

test("a short password", () => {
  assert.deepEqual(problems("x7#Lq2pz", "stores"), ["too-short"]);
});

test("the login inside the password", () => {
  assert.deepEqual(problems("my-Stores-password", "stores"), ["contains-login"]);
});

test("a common word with a year", () => {
  assert.deepEqual(problems("Password2024!", "stores"), ["common"]);
});
