"use strict";

const { createHmac, timingSafeEqual } = require("node:crypto");

const TOLERANCE_SECONDS = 300;

function isAuthentic(header, body, { secrets, now }) {
  const items = Object.fromEntries(header.split(",").map((item) => item.split("=")));
  if (now - Number(items.t) > TOLERANCE_SECONDS) return false;
  const expected = createHmac("sha256", secrets[0]).update(`${items.t}.${body}`).digest();
  return timingSafeEqual(expected, Buffer.from(items.v1, "hex"));
}

module.exports = { isAuthentic };
