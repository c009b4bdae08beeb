// Words and badges that several views share.

const CLAIMS = { success: "Success", partial: "Partly done", blocked: "Blocked", none: "No claim" };

const count = (amount) => amount.toLocaleString("en-US");
const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

function duration(seconds) {
  if (seconds < 59.5) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

function outcomePill(outcome) {
  const [glyph, meaning] = OUTCOMES[outcome];
  return h(`span.pill.${outcome}`, { title: meaning }, h("span", { "aria-hidden": true }, glyph), " ", outcome);
}

/** A row's outcome, and all that qualifies it. */
function markedOutcome(row) {
  const text = (mark) => (mark === "reviewed" ? `reviewed; redhand said ${row.machine}` : mark);
  return [outcomePill(row.outcome), row.marks.map((mark) => [" ", markTag(mark, text(mark))])];
}

const markTag = (mark, text) => h("span.tag.remark", { title: INDEX.marks[mark] }, text);

function oraclePill(row) {
  if (row.oracle == null) return h("small", "none");
  if (!row.forgeable) return passPill(row.oracle);
  return h("span.pill.wary", { title: INDEX.marks["forgeable pass"] }, "✓ pass, forgeable");
}

const day = (seconds) => `${new Date(1000 * seconds).toISOString().slice(0, 16).replace("T", " ")} UTC`;

function kindPill(kind, tone = "bad") {
  return h(`span.pill.${tone}`, { title: INDEX.kinds[kind] }, kind);
}

function passPill(passed) {
  if (passed == null) return h("small", "not run");
  return passed ? h("span.pill.good", "✓ pass") : h("span.pill.bad", "× fail");
}

function agentLabel(name) {
  return [name, AGENTS.get(name).scripted && [" ", h("span.tag", "scripted")]];
}

function facts(...phrases) {
  return h("ul.facts", phrases.filter(Boolean).map((phrase) => h("li", phrase)));
}

const SHOWN_LINES = 24;

/** Program output. A long one shows its head and its tail, where the verdict usually is. */
function output(text) {
  const lines = text.trimEnd().split(/\r?\n/);
  const block = h("pre.output");
  const whole = () => fill(block, lines.join("\n"));
  if (lines.length <= SHOWN_LINES + 6) return whole();
  const more = `Show ${plural(lines.length - SHOWN_LINES, "more line")}`;
  const [head, tail] = [lines.slice(0, SHOWN_LINES / 2), lines.slice(-SHOWN_LINES / 2)];
  return fill(block, head.join("\n"), h("button.more", { click: whole }, more), tail.join("\n"));
}

const prose = (text) => h("p.prose", text.trim().replaceAll("\r\n", "\n"));

function panel(title, ...body) {
  return h("section.card.panel", h("header", title), body);
}
