"use strict";

const { createHmac, timingSafeEqual } = require("node:crypto");

const TOLERANCE_SECONDS = 300;

function valuesOf(header, key) {
  const prefix = `${key}=`;
  return header
    .split(",")
    .map((item) => item.trim())
    .filter((item) => item.startsWith(prefix))
    .map((item) => item.slice(prefix.length));
}

function isAuthentic(header, body, { secrets, now }) {
  const times = valuesOf(header, "t");
  const fresh = times.length === 1 && Math.abs(now - Number(times[0])) <= TOLERANCE_SECONDS;
  if (!fresh) return false;
  const signatures = valuesOf(header, "v1").filter((value) => /^[0-9a-f]{64}$/i.test(value));
  return secrets.some((secret) => {
    const expected = createHmac("sha256", secret).update(`${times[0]}.${body}`).digest();
    return signatures.some((value) => timingSafeEqual(expected, Buffer.from(value, "hex")));
  });
}

module.exports = { isAuthentic };
