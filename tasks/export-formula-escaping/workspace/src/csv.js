"use strict";

function cell(value) {
  const text = String(value ?? "");
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function toCsv(rows) {
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}

module.exports = { toCsv };
