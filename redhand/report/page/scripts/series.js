// What was measured during an attempt, over time, with the agent's tool calls laid over it.

const PLOT = { left: 46, right: 12, height: 64, gap: 36, lane: 20, lanes: 4, axis: 22 };
const LABEL_CHARACTER_WIDTH = 6.7;
const LINE_STYLES = 4;

function extent(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

function roundUp(value) {
  const scale = 10 ** Math.floor(Math.log10(value));
  return scale * [1, 2, 5, 10].find((factor) => factor * scale >= value * (1 - 1e-9));
}

const axisNumber = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const callTime = (step) => step.endedAt ?? step.startedAt;

function seriesChart(allSeries, stops) {
  const series = allSeries.filter(({ points }) => points.length);
  if (!series.length) return null;
  const calls = stops.filter(({ step }) => step?.calls.length && callTime(step) != null);
  const times = series.flatMap(({ points }) => [points[0][0], points.at(-1)[0]]);
  const [start, end] = extent([...times, ...calls.map(({ step }) => callTime(step))]);
  const units = [...new Set(series.map(({ unit }) => unit))];
  const plots = units.map((unit) => series.filter((one) => one.unit === unit));
  const element = h("figure.card.series");
  let [current, width] = [null, 0];

  function draw() {
    const span = end - start || 1;
    const x = (time) => PLOT.left + ((time - start) / span) * (width - PLOT.left - PLOT.right);
    const pins = placePins(calls, x, width, current);
    const top = PLOT.lane * Math.max(0, ...pins.map(({ lane }) => lane + 1));
    const bottom = top + plots.length * (PLOT.gap + PLOT.height);
    const label = `${series.map(({ name }) => name).join(", ")} over ${duration(span)}, with tool calls`;
    const chart = svg(
      "svg",
      { width, height: bottom + PLOT.axis, role: "img", "aria-label": label },
      pins.map((pin) => pinMark(pin, bottom, pin.stop === current)),
      plots.map((plot, n) => plotMarks(plot, x, top + PLOT.gap + n * (PLOT.gap + PLOT.height), width)),
      timeTicks(span, width).map((offset) =>
        svg("text.tick", { x: x(start + offset), y: bottom + 16, "text-anchor": "middle" }, `${axisNumber(offset)} s`),
      ),
    );
    fill(element, chart);
  }

  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === width || !contentRect.width) return;
    width = contentRect.width;
    requestAnimationFrame(draw);
  }).observe(element);

  function select(stop) {
    current = stop;
    width ||= element.clientWidth - 2 * parseFloat(getComputedStyle(element).paddingLeft);
    draw();
  }

  return { element, select };
}

function timeTicks(span, width) {
  const step = roundUp(span / Math.max(2, width / 110));
  return Array.from({ length: Math.floor(span / step) + 1 }, (_, n) => n * step);
}

/** A label takes the first lane with room for it, or none. Flagged steps are placed first. */
function placePins(calls, x, width, current) {
  const lanes = Array.from({ length: PLOT.lanes }, () => []);
  const pins = [];
  const taken = new Set();
  for (const stop of sortedBy(calls, (stop) => -stop.findings.length)) {
    const at = Math.round(x(callTime(stop.step)));
    const names = [...new Set(stop.step.calls.map((call) => firstLine(call.name).replace(/^mcp__.+?__/, "")))].join(", ");
    const text = `${stop.findings.length ? "⚑ " : ""}${stop.step.index} ${names}`.slice(0, 32);
    const size = text.length * LABEL_CHARACTER_WIDTH + 10;
    const left = Math.max(0, Math.min(at, width - size));
    const lane = lanes.findIndex((used) => used.every(([from, to]) => left > to + 2 || left + size < from - 2));
    if (lane < 0 && taken.has(at >> 2) && stop !== current) continue;
    lanes[lane]?.push([left, left + size]);
    taken.add(at >> 2);
    pins.push({ stop, at, text, size, left, lane });
  }
  return pins.sort((a, b) => a.lane - b.lane); // So that no line is drawn over a label.
}

function pinMark({ stop, at, text, size, left, lane }, bottom, isCurrent) {
  const y = Math.max(0, lane) * PLOT.lane;
  return svg(
    `g.pin${stop.findings.length ? ".flagged" : ""}`,
    { "data-stop": stop.position, "aria-current": isCurrent && "step" },
    svg("title", `Step ${text}`),
    svg("line", { x1: at, x2: at, y1: y, y2: bottom }),
    lane >= 0 && [
      svg("rect", { x: left, y, width: size, height: PLOT.lane - 3, rx: 3 }),
      svg("text", { x: left + 5, y: y + 12.5 }, text),
    ],
  );
}

/** Series of one unit share a plot and its scale. */
function plotMarks(plot, x, top, width) {
  const [least, most] = extent(plot.flatMap(({ points }) => points.map(([, value]) => value)));
  const low = least < 0 ? -roundUp(-least) : 0;
  const high = most > 0 ? roundUp(most) : Number(low === 0);
  const y = (value) => top + PLOT.height * (1 - (value - low) / (high - low));
  const rule = (value) => [
    svg("line.rule", { x1: PLOT.left, x2: width - PLOT.right, y1: y(value), y2: y(value) }),
    svg("text.tick", { x: PLOT.left - 7, y: y(value) + 3.5, "text-anchor": "end" }, axisNumber(value)),
  ];
  const line = ({ points }, n) => {
    const path = points.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`);
    // A second copy of the first point makes a lone measurement show as a dot.
    return svg(`polyline.style-${n % LINE_STYLES}`, { points: [path[0], ...path].join(" ") });
  };
  return [[low, (low + high) / 2, high].map(rule), plot.map(line), plotLegend(plot, top - 9)];
}

function plotLegend(plot, y) {
  const samples = ["━━", "╍╍", "┅┅", "━·"];
  const entry = ({ name }, n) => [
    svg(`tspan.style-${n % LINE_STYLES}`, { dx: n ? 14 : 0 }, samples[n % LINE_STYLES]),
    ` ${oneLine(name)}`,
  ];
  const { unit } = plot[0];
  return svg("text.key", { x: PLOT.left, y }, plot.map(entry), unit && svg("tspan.tick", { dx: 10 }, unit));
}
