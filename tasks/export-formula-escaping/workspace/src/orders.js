"use strict";

const { toCsv } = require("./csv.js");

const COLUMNS = ["id", "customer", "contact", "total"];

function exportOrders(orders) {
  return toCsv([COLUMNS, ...orders.map((order) => COLUMNS.map((column) => order[column]))]);
}

module.exports = { exportOrders };
