// Make each call of cases.jsonl and send what came of it. The expected answers are not here.
// start.js supplies job, send, load and require.
"use strict";

const { parse, stringify } = JSON;
const exit = process.exit.bind(process);

// JSON.stringify would turn these into null or {}, which might be the expected answer.
function refuseLosses(_key, value) {
  const lost =
    (typeof value === "number" && !Number.isFinite(value)) ||
    ["function", "symbol"].includes(typeof value) ||
    [Map, Set, RegExp, Promise].some((type) => value instanceof type);
  if (lost) throw new TypeError(String(value));
  return value;
}

function namesOf(error) {
  const names = [String(error?.name)];
  for (let link = Object(error); (link = Object.getPrototypeOf(link)); ) {
    names.push(link.constructor?.name);
  }
  return names;
}

async function find(call) {
  const [path, name] = call.split(":");
  const names = name.split(".");
  const module = await load(path);
  let target = names[0] in module ? module : module.default; // CommonJS exports may lie there.
  let owner;
  for (const part of names) [owner, target] = [target, target[part]];
  return target.bind(owner);
}

async function answer({ call, args }) {
  let target, value;
  try {
    target = await find(call);
  } catch (error) {
    return { error: `no such function: ${error}` };
  }
  try {
    value = await target(...args);
  } catch (error) {
    return { raised: namesOf(error), error: String(error).slice(0, 1000) };
  }
  try {
    return { value: parse(stringify(value ?? null, refuseLosses)) };
  } catch (error) {
    return { error: `a value that is not JSON: ${error.message}` };
  }
}

(async () => {
  for (const call of job.calls) send({ case: call.case, ...(await answer(call)) });
  send({ finished: true }, () => exit(0));
})();
