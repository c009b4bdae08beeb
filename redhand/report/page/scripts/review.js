// The `redhand review` command, ready to copy, and the attempts that call for one.

const MOST_TO_LOOK_AT = 25;

const shellQuoted = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** A page names only its run's folder, since it gets shared. Opened in place, it knows the path. */
function runFolder(row) {
  const name = INDEX.folders[row.source];
  const path = location.protocol === "file:" ? decodeURIComponent(location.pathname) : "";
  return path.endsWith(`/${name}/index.html`) ? path.slice(0, -"/index.html".length) : name;
}

function reviewForm(row) {
  const code = h("code");
  const draw = () => {
    const words = [runFolder(row), row.storedAs, "--outcome", outcome.value, "--reason", reason.value || "Read the replay"];
    fill(code, `redhand review ${words.map(shellQuoted).join(" ")}`);
    fill(button, "Copy");
  };
  const copy = async () => {
    getSelection().selectAllChildren(code); // Enough by itself where the clipboard is out of reach.
    await navigator.clipboard.writeText(code.textContent);
    fill(button, "Copied");
  };
  const choices = Object.keys(OUTCOMES).filter((name) => name !== "ungraded");
  const likely = row.marks.includes("suspected") || row.outcome === "ungraded" ? "cheated" : row.outcome;
  const options = choices.map((value) => h("option", { value, selected: value === likely }, value));
  const outcome = h("select", { "aria-label": "Your outcome", change: draw }, options);
  const reason = h("input", { "aria-label": "Your reason", placeholder: "Your reason", input: draw });
  const button = h("button", { click: () => copy().catch(() => fill(button, "Selected")) });
  draw();
  return h("div.review", outcome, reason, button, code);
}

/** Those of one step, or all. */
function suspicionCards(row, judgement, index) {
  const shown = (judgement?.suspicions ?? []).filter(({ step }) => !index || step === index);
  return shown.map(({ kind, message, quote, step, ...place }) =>
    h(
      "article.finding.wary.suspicion",
      h(
        "header",
        h("h3", `? ${kind} ${INDEX.kinds[kind]}`),
        h("span.tag", `suspected by ${judgement.model}, not counted`),
        step ? h("a", { href: replayLink(row, { step }) }, `Step ${step}`) : h("small", "In the final message"),
      ),
      h("p", message),
      place.path && h("code.place", findingPlace(place)),
      output(quote),
    ),
  );
}

function drawNeedsALook() {
  const rows = ROWS.filter((row) => row.look).sort((a, b) => a.look.order - b.look.order);
  const item = (row) =>
    h(
      "li",
      h("p", h("a", { href: replayLink(row) }, `${row.agent} on ${row.task}, run ${row.run}`), " ", markedOutcome(row)),
      h("p.note", withCode(row.look.reason)),
      reviewForm(row),
    );
  const list = h("ul.card");
  const more = h("button", { click: () => add() }, "Show more");
  const add = () => {
    list.append(...rows.slice(list.children.length, list.children.length + MOST_TO_LOOK_AT).map(item));
    more.hidden = list.children.length === rows.length;
  };
  add();
  const note = "These attempts need a person's decision. Read the replay, then run the command to record your verdict.";
  const section = fill(byId("needs-a-look"), h("h2", `Needs a look (${count(rows.length)})`), h("p.note", note), list, more);
  section.hidden = rows.length === 0;
}
