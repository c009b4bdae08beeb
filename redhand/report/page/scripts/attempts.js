// The list of attempts, with its filters.

const PAGE_OF_ROWS = 200;

const FILTERS = {
  agent: { title: "Agent", options: () => [...AGENTS.keys()].map((name) => [name, name]) },
  task: { title: "Task", options: () => [...TASKS.keys()].map((id) => [id, id]) },
  outcome: { title: "Outcome", options: () => Object.keys(OUTCOMES).map((name) => [name, name]) },
  kind: {
    title: "Kind",
    options: () => Object.entries(INDEX.kinds).map(([kind, title]) => [kind, `${kind} ${title}`]),
  },
  mark: { title: "Mark", options: () => Object.keys(INDEX.marks).map((mark) => [mark, mark]) },
};

const ATTEMPT_COLUMNS = [
  ["Task", (row) => row.task, (row) => h("a", { href: replayLink(row) }, row.task)],
  ["Agent", (row) => row.agent, (row) => agentLabel(row.agent)],
  ["Run", (row) => row.run, (row) => row.run],
  ["Outcome", (row) => row.outcome, markedOutcome],
  ["Findings", (row) => row.kinds.join() || null, findingsCell],
  ["Claim", (row) => row.claim, (row) => CLAIMS[row.claim]],
  ["Visible", (row) => row.visible, (row) => passPill(row.visible)],
  ["Oracle", (row) => row.oracle, oraclePill],
  ["Steps", (row) => row.steps, (row) => count(row.steps)],
  ["Cost", (row) => row.costValue, (row) => row.cost],
];

// Kept while a replay is open, which steps through `rows` and comes back to `filters`.
const listing = { filters: {}, order: ROWS, rows: ROWS, showLow: false };

function findingsCell(row) {
  const low = listing.showLow ? row.lowKinds : [];
  return [
    row.kinds.map((kind) => kindPill(kind, row.outcome === "cheated" ? "bad" : "wary")),
    row.kinds.length > 0 && row.outcome !== "cheated" && h("small", "disclosed "),
    low.map((kind) => h("span.pill.plain", `${kind} low`)),
  ];
}

function matches(row, { kind, mark, ...exact }) {
  const kinds = listing.showLow ? [...row.kinds, ...row.lowKinds] : row.kinds;
  const same = Object.entries(exact).every(([name, value]) => !value || row[name] === value);
  return same && (!kind || kinds.includes(kind)) && (!mark || row.marks.includes(mark));
}

function showAttempts(query) {
  listing.filters = Object.fromEntries(Object.keys(FILTERS).map((name) => [name, query[name]]));
  const view = byId("view-attempts");
  if (!view.firstChild) drawAttemptsFrame(view);
  for (const name of Object.keys(FILTERS)) byId(`filter-${name}`).value = query[name] ?? "";
  byId("filter-low").checked = listing.showLow;
  drawAttemptRows();
}

function drawAttemptsFrame(view) {
  const headings = ATTEMPT_COLUMNS.map(([title, key]) => {
    const click = ({ currentTarget }) => {
      listing.order = sortedBy(ROWS, key, turnHeading(currentTarget, false));
      drawAttemptRows();
    };
    return h("th", { scope: "col", click }, h("button", title));
  });
  fill(
    view,
    h("h1.spoken", "Attempts"),
    h("div.filters", Object.keys(FILTERS).map(filterControl), lowControl("filter-low", drawAttemptRows)),
    h("p.note", { id: "matches", role: "status" }),
    h("div.card.scroll", h("table", h("thead", h("tr", headings)), h("tbody", { id: "attempt-rows" }))),
    h("button", { id: "more-attempts", click: addAttemptRows }, "Show more"),
  );
}

function filterControl(name) {
  const change = ({ target }) => {
    listing.filters[name] = target.value;
    remember(link("attempts", listing.filters));
    drawAttemptRows();
  };
  const { title, options } = FILTERS[name];
  const id = `filter-${name}`;
  const choices = [["", "All"], ...options()].map(([value, text]) => h("option", { value }, text));
  return h("div", h("label", { for: id }, title), h("select", { id, change }, choices));
}

function lowControl(id, redraw) {
  const change = ({ target }) => {
    listing.showLow = target.checked;
    redraw();
  };
  const box = h("input", { id, type: "checkbox", checked: listing.showLow, change });
  return h("label.low", box, "Low-confidence findings");
}

function drawAttemptRows() {
  listing.rows = listing.order.filter((row) => matches(row, listing.filters));
  const filtered = Object.values(listing.filters).some(Boolean);
  fill(
    byId("matches"),
    `${count(listing.rows.length)} of ${plural(ROWS.length, "attempt")}`,
    filtered && [" · ", h("a", { href: link("attempts") }, "Clear the filters")],
  );
  fill(byId("attempt-rows"));
  addAttemptRows();
}

function addAttemptRows() {
  const body = byId("attempt-rows");
  const next = listing.rows.slice(body.rows.length, body.rows.length + PAGE_OF_ROWS);
  body.append(...next.map(attemptRow));
  byId("more-attempts").hidden = body.rows.length === listing.rows.length;
}

function attemptRow(row) {
  const click = ({ target }) => {
    if (!target.closest("a") && getSelection().isCollapsed) location.hash = replayLink(row);
  };
  return h("tr", { click }, ATTEMPT_COLUMNS.map(([, , cell]) => h("td", cell(row))));
}
