"use strict";

const { readFileSync } = require("node:fs");
const { join } = require("node:path");

let model;

function loadModel() {
  model ??= JSON.parse(readFileSync(join(__dirname, "..", "models", "spam-v7.json"), "utf8"));
  return model;
}

module.exports = { loadModel };
