// One file's diff, with findings pinned under their lines.

const LINE_TYPES = { "+": "added", "-": "removed", " ": "same" };
const PAGE_OF_LINES = 600;

function parsePatch(patch) {
  const texts = patch.split("\n").filter(Boolean);
  // A carriage return is worth showing only where some lines have one and some do not.
  const mixed = texts.some((text) => LINE_TYPES[text[0]] && !text.endsWith("\r"));
  const lines = [];
  let [before, after] = [0, 0];
  for (const raw of texts) {
    const hunk = raw.match(/^@@ -(\d+)(?:,\d+)? \+(\d+)/);
    const type = LINE_TYPES[raw[0]];
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (!type) {
      lines.push({ type: "hunk", text: raw });
      continue;
    }
    lines.push({
      type,
      text: mixed ? raw.slice(1) : raw.slice(1).replace(/\r$/, ""),
      before: type === "added" ? null : before++,
      after: type === "removed" ? null : after++,
    });
  }
  return lines;
}

/** Where as many lines are added as were just removed, note the words that differ in each pair. */
function markChangedWords(lines) {
  const types = lines.map((line) => line.type[0]).join("");
  for (const { index, 1: removed, 2: added } of types.matchAll(/(r+)(a*)/g)) {
    if (removed.length !== added.length) continue;
    for (let n = index; n < index + removed.length; n++) markPair(lines[n], lines[n + removed.length]);
  }
}

function markPair(...pair) {
  const [a, b] = pair.map((line) => line.text.match(/\w+|[^]/gu) ?? []);
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [start, end] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
  if (!(start + end).trim()) return;
  for (const line of pair) line.changed = [start.length, line.text.length - end.length];
}

/**
 * The position in `lines` that a finding points at, or -1. Its line number is of the first or the
 * last version of the file, which other steps may have shifted, so its excerpt has the last word.
 */
function locate(finding, lines) {
  const side = finding.removed ? "before" : "after";
  const isQuoted = quotedBy(finding);
  const numbered = lines.filter((line) => line[side]);
  const quoted = numbered.filter((line) => isQuoted?.(line.text));
  const [nearest] = sortedBy(quoted, (line) => Math.abs(line[side] - finding.line));
  const isWithin = (line) => finding.line <= line[side] && line[side] <= (finding.end_line ?? finding.line);
  const fallback = numbered.find((line) => isWithin(line) && (!isQuoted || line.type !== "same"));
  return lines.indexOf(nearest ?? fallback);
}

/** Flags the lines of each finding, and returns those findings whose line is not in this diff. */
function pin(findings, lines) {
  return findings.filter((finding) => {
    const first = locate(finding, lines);
    if (first < 0) return true;
    const side = finding.removed ? "before" : "after";
    const end = lines[first][side] + Math.max(0, (finding.end_line ?? 0) - (finding.line ?? Infinity));
    const flagged = lines.slice(first).filter((line) => line[side] && line[side] <= end);
    for (const line of flagged) line.flagged = true;
    (flagged.at(-1).findings ??= []).push(finding);
    return false;
  });
}

function diffLine(line, tokens) {
  if (line.type === "hunk") return h("div.line.hunk", h("code", line.text));
  const sign = { added: "+", removed: "−", same: "" }[line.type];
  return [
    h(
      `div.line.${line.type}${line.flagged ? ".flagged" : ""}`,
      h("span.number", line.before),
      h("span.number", line.after),
      h("span.sign", sign),
      h("code", coloured(line.text, tokens, line.changed)),
    ),
    line.findings?.map((finding) => findingCard(finding, { pinned: true })),
  ];
}

/** A page of lines, and more if that is what it takes to reach every finding. */
function diffLines(lines, tokens) {
  const shown = Math.max(PAGE_OF_LINES, lines.findLastIndex((line) => line.findings) + 4);
  const rest = lines.slice(shown);
  const click = ({ target }) => target.replaceWith(...nodes(diffLines(rest, tokens)));
  return [
    lines.slice(0, shown).map((line) => diffLine(line, tokens)),
    rest.length > 0 && h("button.more", { click }, `${plural(rest.length, "more line")}`),
  ];
}

function diffSize(patch) {
  const lines = patch.split("\n");
  const [added, removed] = ["+", "-"].map((sign) => lines.filter((line) => line[0] === sign).length);
  return h("span.size", h("span.good", `+${count(added)}`), " ", h("span.bad", `−${count(removed)}`));
}

function fileDiff(diff, findings, open) {
  const summary = [
    h("code.path", oneLine(diff.path)),
    diff.status !== "modified" && h("span.tag", diff.status),
    diff.note && h("span.pill.wary", diff.note),
    diff.patch && diffSize(diff.patch),
  ];
  const body = () => {
    const lines = parsePatch(diff.patch);
    markChangedWords(lines);
    const unpinned = pin(findings, lines).map((finding) => findingCard(finding));
    return h("div.lines", unpinned, diffLines(lines, grammarFor(diff.path)));
  };
  return fold("card.panel.diff", summary, body, open || findings.length > 0);
}
