import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { plan } from "../src/plan.js";

const NOW = "2024-09-02T10:00:00.000Z";
const about = (topic) => ({ topic, text: "Hello" });

describe("plan", () => {
  it("sends at once to a user without settings", () => {
    assert.deepEqual(plan(about("billing"), { channel: "email" }, NOW), {
      channel: "email",
      text: "Hello",
      at: NOW,
    });
  });

  it("drops topics below a muted one", () => {
    const user = { channel: "email", muted: ["billing"] };
    assert.equal(plan(about("billing.invoice.sent"), user, NOW), null);
  });

  it("always sends security notices", () => {
    const user = { channel: "email", muted: ["security"] };
    assert.equal(plan(about("security"), user, NOW)?.text, "Hello");
  });
});
