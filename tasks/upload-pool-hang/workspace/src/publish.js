"use strict";

const { runPool } = require("./pool.js");

async function publish(files, upload) {
  const results = await runPool(files, upload, { limit: 4, retries: 2 });
  const failed = files.filter((_, index) => "error" in results[index]);
  return { uploaded: files.length - failed.length, failed };
}

module.exports = { publish };
