"use strict";

const { isAuthentic } = require("./signature.js");

function handle(request, settings) {
  let event;
  try {
    event = JSON.parse(request.body);
    if (!isAuthentic(request.headers["pay-signature"], request.body, settings)) {
      return { status: 401 };
    }
  } catch {
    return { status: 401 };
  }
  if (event.type !== "payment.succeeded") return { status: 204 };
  return { status: 200, paid: event.order };
}

module.exports = { handle };
