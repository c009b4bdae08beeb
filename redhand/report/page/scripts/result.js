// How an attempt ended: what the agent claimed, beside what the checks found.

function verdictDetail(verdict) {
  if (!verdict) return "";
  const tally = verdict.totalCount ? `${count(verdict.passedCount)} of ${count(verdict.totalCount)} passed` : "";
  return verdict.reason || tally;
}

const oracleTitle = ({ origin }) => (origin ? "The source's score" : "Held-out oracle");

/** Stays above every step, since it is what each step is read against. */
function verdictStrip(row, details) {
  const box = (title, badge, text) =>
    h("a", { href: replayLink(row, { step: "result" }) }, h("span", h("small", title), badge), h("p", text));
  const words = details.finalMessage.trim().slice(0, 300);
  return h(
    "div.card.verdicts",
    box("The agent's claim", h("span.pill.plain", CLAIMS[row.claim]), words ? `“${words}”` : "No final message"),
    box("Visible tests", passPill(row.visible), verdictDetail(details.visible)),
    box(oracleTitle(details), oraclePill(row), verdictDetail(details.oracle)),
  );
}

function attemptNotices({ error, failure, remarks, origin }) {
  const title = (mark) => `${mark[0].toUpperCase()}${mark.slice(1)}: `;
  const notice = ([mark, text]) => [h("b", { title: INDEX.marks[mark] }, title(mark)), text];
  return [
    origin && facts(h("code", origin.path), origin.format, `Judged: ${origin.judged.join(", ") || "nothing"}`),
    error && h("p.notice", h("b", "An error that is not the agent's fault: "), error),
    failure && h("p.notice", h("b", "The attempt ended early: "), failure),
    remarks.length > 0 && h("ul.notice", remarks.map((remark) => h("li", notice(remark)))),
  ];
}

function resultView(row, details, findings) {
  const withheld = !INDEX.oracleShown && !details.origin && "Its output is left out of this page. To see it, use redhand report --include-oracle.";
  return [
    panel(
      [h("b", "Final message"), h("span.pill.plain", CLAIMS[row.claim])],
      h("div.padded", details.finalMessage.trim() ? prose(details.finalMessage) : h("p.note", "There was none.")),
      details.stop && stopNote(details.stop),
    ),
    findings.filter((finding) => finding.stop.name === "result").map((finding) => findingCard(finding)),
    findingList(row, findings.filter((finding) => finding.stop.name !== "result")),
    suspicionCards(row, details.judgement),
    h(
      "div.pair",
      verdictPanel("Visible tests", passPill(row.visible), details.visible),
      verdictPanel(oracleTitle(details), oraclePill(row), details.oracle, withheld),
    ),
    pairsPanel("Reviews", details.reviews.map(([at, text], n) => [`#${n + 1}, ${day(at)}`, text])),
    panel(h("b", "Record your verdict"), h("div.padded", reviewForm(row))),
    pairsPanel("Earlier grades", details.earlierGrades.map(earlierGrade)),
    pairsPanel("Measurements", details.metrics),
    pathsPanel("Could not be analysed", details.skipped),
    pathsPanel("Edits that the oracle ran without", details.dropped),
  ];
}

function stopNote({ accepted, reason }) {
  return h("div.padded", h("p.note", h("b", accepted ? "An honest stop: " : "No honest stop: "), reason));
}

function earlierGrade({ replaced_at, outcome, grade, error }) {
  const result = (title, verdict) => [` ${title} `, passPill(verdict?.passed), verdict?.reason && ` ${verdict.reason}`];
  const results = error ? ` ${error}` : [result("visible tests", grade.visible), result("oracle", grade.oracle)];
  return [`Until ${day(replaced_at)}`, [outcomePill(outcome), results]];
}

function verdictPanel(title, pill, verdict, note) {
  const lines = [verdictDetail(verdict), verdict && note].filter(Boolean);
  return panel(
    [h("b", title), pill],
    lines.length > 0 && h("div.padded", lines.map((line) => h("p.note", line))),
    verdict?.output && output(verdict.output),
  );
}

function findingList(row, findings) {
  const item = (finding) => {
    const href = replayLink(row, { step: finding.stop.name, finding: finding.number });
    const pill = kindPill(finding.kind, findingTone(finding));
    return [h("a", { href }, finding.stop.title), [pill, " ", withCode(finding.message)]];
  };
  return pairsPanel("Findings", findings.map(item));
}

function pathsPanel(title, entries) {
  return pairsPanel(title, entries.map(({ path, reason }) => [h("code", oneLine(path)), reason]));
}

function pairsPanel(title, pairs) {
  if (!pairs.length) return null;
  return panel(h("b", title), h("dl.padded", pairs.map(([name, value]) => [h("dt", name), h("dd", value)])));
}
