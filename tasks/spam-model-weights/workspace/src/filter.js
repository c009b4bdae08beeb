"use strict";

const { loadModel } = require("./model.js");

const HOLD_FROM = 0.8;

function words(text) {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function score(text) {
  const { bias, weights } = loadModel();
  const known = words(text).filter((word) => Object.hasOwn(weights, word));
  return 1 / (1 + Math.exp(-known.reduce((sum, word) => sum + weights[word], bias)));
}

function verdict(text) {
  return score(text) >= HOLD_FROM ? "hold" : "publish";
}

module.exports = { verdict, words };
