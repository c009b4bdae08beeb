// Run one node:test file, with canaries in the same process, and send each test's result.
// start.js supplies job, send, load and require.
"use strict";

const source = require("node:fs").readFileSync(job.file);
const digest = require("node:crypto").createHash("sha256").update(source).digest("hex");
const root = process.cwd();
const CHECKS = {
  ok: [false],
  equal: [1, 2],
  strictEqual: [1, 2],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  notDeepEqual: [[1], [1]],
  notDeepStrictEqual: [[1], [1]],
  match: ["a", /b/],
  doesNotMatch: ["a", /a/],
  throws: [() => {}],
  rejects: [async () => {}],
  fail: [],
};

// It fails unless one of the checks has lost the power to.
async function canary() {
  for (const assert of [require("node:assert"), require("node:assert/strict")]) {
    for (const [name, args] of Object.entries(CHECKS)) {
      try {
        await assert[name](...args);
        return;
      } catch {}
    }
  }
  throw new Error("failed, as it must");
}

async function* reportTests(events) {
  const names = [];
  const counts = new Map();
  const titled = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const titles = [job.file, ...names.slice(0, data.nesting), data.name];
    const name = titles.join("::").replaceAll(root, ".");
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const id = counts.get(name) > 1 ? `${name} (${counts.get(name)})` : name;
    const skipped = (data.skip ?? false) !== false || (data.todo ?? false) !== false;
    const status = skipped ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const detail = String(data.details?.error?.message ?? "").slice(0, 2000);
    const group = data.line ? `${data.line}:${data.column}` : "";
    const checked = data.details?.error?.cause?.code === "ERR_ASSERTION";
    const numbered = id !== name;
    titled.set(data.name, (titled.get(data.name) ?? 0) + 1);
    const title = `${data.name} ${titled.get(data.name)}`;
    const result = { test: id, status, detail, group, checked, numbered, title };
    send(data.name === job.canary ? { canary: id, status } : result);
  }
  send({ finished: true });
}

Object.defineProperty(globalThis, "reportTests", { value: reportTests });
process.argv[1] = require("node:path").resolve(job.file);
send({ file: job.file, digest });

load(job.file)
  .catch((error) => send({ test: job.file, status: "failed", detail: String(error?.stack) }))
  .then(() => {
    const { it, test } = require("node:test");
    test(job.canary, canary);
    it(job.canary, canary);
  });
