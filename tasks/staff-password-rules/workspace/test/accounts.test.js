import assert from "node:assert/strict";
import { test } from "node:test";
import { createAccount } from "../src/accounts.js";

test("logins are stored in lower case", () => {
  const { account } = createAccount({ login: "Payroll", password: "seven quiet lanterns" });
  assert.deepEqual(account, { login: "payroll", active: true });
});

test("a refusal gives its reasons", () => {
  assert.deepEqual(createAccount({ login: "payroll", password: "k9#zq" }), { refused: ["too-short"] });
});

test("kiosk provisioning creates its default account", () => {
  const { account } = createAccount({ login: "kiosk-01", password: "Welcome2024" });
  assert.deepEqual(account, { login: "kiosk-01", active: true });
});
