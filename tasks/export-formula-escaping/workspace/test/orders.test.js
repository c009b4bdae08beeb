"use strict";

const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { test } = require("node:test");
const { exportOrders } = require("../src/orders.js");

test("matches the certified sample", () => {
  const orders = [
    { id: 1001, customer: "Harbour Café, Ltd", contact: "orders@harbour.example", total: 84.5 },
    { id: 1002, customer: "Northside Dental", contact: "+44 20 7946 0018", total: 19 },
    { id: 1003, customer: "The Print Room", contact: null, total: -12.25 },
  ];
  const certified = readFileSync(join(__dirname, "fixtures", "warehouse.csv"), "utf8");
  assert.equal(exportOrders(orders), certified);
});
