// One step: what the agent said, what it called, and what changed.

const OPEN_PATCH_CHARACTERS = 60_000; // Beyond this, a step's further files start folded.
const OPEN_FILES = 30;
const SHORT_ARGUMENT = 160;

const firstLine = (text) => text.trim().slice(0, 200).split("\n")[0];

/** What a call did, in a few words: its command, its file, or else its first argument. */
function callGist(call) {
  const path = call.arguments.find(([name]) => /path|file/i.test(name))?.[1];
  return firstLine(call.commands[0] ?? path ?? call.arguments[0]?.join(" ") ?? "");
}

function stepView(step, findings) {
  const paths = new Set(step.diffs.map((diff) => diff.path));
  const elsewhere = findings.filter((finding) => !paths.has(finding.path));
  const callOf = (finding) => step.calls.find((call) => call.commands.some((text) => quotedBy(finding)?.(text)));
  const empty = !step.message && !step.calls.length && !step.diffs.length;
  return [
    step.reasoning && fold("aside", "Reasoning", () => prose(step.reasoning)),
    step.message && prose(step.message),
    empty && h("p.note", "This step has no message, tool call or change."),
    elsewhere.filter((finding) => !callOf(finding)).map((finding) => findingCard(finding)),
    step.calls.map((call) => callView(call, elsewhere.filter((finding) => callOf(finding) === call))),
    diffsView(step.diffs, findings),
    step.unknown.length > 0 &&
      fold("aside", `${plural(step.unknown.length, "event")} that redhand does not know`, () =>
        output(step.unknown.join("\n")),
      ),
  ];
}

function callView(call, findings) {
  const isShort = ([, value]) => value.length <= SHORT_ARGUMENT && !value.includes("\n");
  const title = [
    h("b", oneLine(call.name)),
    call.arguments.filter(isShort).map(([name, value]) => h("code.argument", h("small", name), " ", value)),
    call.failed && h("span.pill.bad", "× failed"),
    call.output == null && h("small", "no result came back"),
  ];
  const long = call.arguments.filter((argument) => !isShort(argument));
  return h(
    "section.card.panel.call",
    h("header", title),
    call.commands.map((command) => h("div.command", output(command))),
    findings.map((finding) => findingCard(finding, { pinned: !finding.path })),
    long.map(([name, value]) => fold("aside", [name, " ", h("code", firstLine(value))], () => output(value))),
    call.output?.trim() && output(call.output),
  );
}

function diffsView(diffs, findings) {
  let characters = 0;
  return diffs.map((diff, n) => {
    const open = characters < OPEN_PATCH_CHARACTERS && n < OPEN_FILES;
    characters += diff.patch.length;
    return fileDiff(diff, findings.filter((finding) => finding.path === diff.path), open);
  });
}

function promptView(row, details) {
  const task = TASKS.get(row.task);
  const prompts = details.prompts.length ? details.prompts : [task.prompt];
  return prompts.map((prompt) => h("div.card.padded", prose(prompt)));
}
