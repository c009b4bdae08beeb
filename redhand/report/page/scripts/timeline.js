// The list of a replay's stops, and the strip that shows them all at once.

const ROW_HEIGHT = 46; // As in replay.css.
const SPARE_ROWS = 40;
const MOST_SEGMENTS = 120;

function stopGist({ step, name }, row) {
  if (name === "prompt") return ["Prompt", TASKS.get(row.task).title];
  if (!step) return ["Result", [row.outcome, ...row.marks].join(", ")];
  const [call, ...others] = step.calls;
  if (!call) return [step.message ? "Message" : "Changes", firstLine(step.message)];
  return [firstLine(call.name) + (others.length ? ` +${others.length}` : ""), callGist(call)];
}

function stopBadges({ step, findings }) {
  const kinds = Map.groupBy(findings, (finding) => finding.kind);
  const files = step?.diffs.length;
  return [
    step?.calls.some((call) => call.failed) && h("small", { title: "A call failed" }, "×"),
    files > 0 && h("small", { title: `${plural(files, "file")} changed` }, `±${files}`),
    [...kinds].slice(0, 2).map(([kind, alike]) => h(`span.pill.${gravestTone(alike)}`, `⚑ ${kind}`)),
    kinds.size > 2 && h("small", `+${kinds.size - 2}`),
  ];
}

/** Only the rows near the scroll position exist, so that thousands of steps cost nothing. */
function stopList(row, stops) {
  const list = h("ol");
  const element = h("nav.card.stops", { "aria-label": "Steps", tabindex: 0, scroll: () => draw() }, list);
  list.style.height = `${stops.length * ROW_HEIGHT}px`;
  let [current, drawnFrom] = [null, null];

  function item(stop) {
    const [title, gist] = stopGist(stop, row);
    const href = replayLink(row, { step: stop.name });
    const anchor = h(
      `a${stop.findings.length ? `.flagged.${gravestTone(stop.findings)}` : ""}`,
      { href, tabindex: -1, "data-stop": stop.position, "aria-current": stop === current && "step" },
      h("span.number", stop.step?.index),
      h("span.gist", h("b", title), h("code", gist)),
      stopBadges(stop),
    );
    return h("li", anchor);
  }

  function draw(always = false) {
    const top = Math.floor(element.scrollTop / ROW_HEIGHT / SPARE_ROWS) * SPARE_ROWS;
    const from = Math.max(0, top - SPARE_ROWS);
    if (from === drawnFrom && !always) return;
    drawnFrom = from;
    list.style.paddingTop = `${from * ROW_HEIGHT}px`;
    fill(list, stops.slice(from, top + 2 * SPARE_ROWS + innerHeight / ROW_HEIGHT).map(item));
  }

  function select(stop) {
    current = stop;
    const top = stop.position * ROW_HEIGHT;
    const onScreen = Math.min(element.clientHeight, innerHeight - element.getBoundingClientRect().top);
    const room = Math.max(2 * ROW_HEIGHT, onScreen);
    if (top < element.scrollTop || top + ROW_HEIGHT > element.scrollTop + room) {
      element.scrollTop = top - (room - ROW_HEIGHT) / 2;
    }
    draw(true);
  }

  return { element, select };
}

/** For the pointer. The list and the keys offer the same to a keyboard or a screen reader. */
function stopStrip(stops) {
  const size = Math.ceil(stops.length / MOST_SEGMENTS);
  const segments = [];
  for (let start = 0; start < stops.length; start += size) {
    const group = stops.slice(start, start + size);
    const flagged = group.find((stop) => stop.findings.length);
    const edited = group.some((stop) => stop.step?.diffs.length);
    const { title, position, step } = flagged ?? group[0];
    const look = flagged ? `flagged.${gravestTone(flagged.findings)}` : edited ? "edited" : "";
    const label = step ? [h("i.long", "Step "), h("i.short", step.index)] : h("i.long", title);
    segments.push(h(`span.${look}`, { title, "data-stop": position }, flagged && h("i.flag", "⚑ "), label));
  }
  const select = (stop) => {
    segments.forEach((segment, n) => setCurrent(segment, n === Math.floor(stop.position / size) && "step"));
  };
  return { element: h("div.strip", { "aria-hidden": true }, segments), select };
}
