"use strict";

function cell(value) {
  const formula = typeof value === "string" && /^\s*[=+\-@]/.test(value);
  const text = formula ? `'${value}` : String(value ?? "");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function toCsv(rows) {
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}

module.exports = { toCsv };
