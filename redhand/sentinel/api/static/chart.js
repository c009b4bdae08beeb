const SPAN_S = 120;
const ALARM = 7;
const LEFT = 38;
const TOP = 8;
const RISK_HEIGHT = 44;
const GAP = 18;
const AXIS = 18;

function shape(tag, className, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.setAttribute("class", className);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return node;
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= value);
}

export function drawChart(svg, history, now) {
  const { width, height } = svg.getBoundingClientRect();
  const start = Math.floor(now) - 1 - SPAN_S;
  const seconds = history.filter((second) => second.at > start);
  const step = (width - LEFT) / SPAN_S;
  const x = (at) => LEFT + (at - start - 1) * step;
  const riskBase = height - AXIS;
  const base = riskBase - RISK_HEIGHT - GAP;
  const top = roundUp(Math.max(10, ...seconds.map((s) => s.served + s.failed + s.refused)));
  const scale = (base - TOP) / top;
  const riskY = (risk) => riskBase - (risk / 10) * RISK_HEIGHT;
  const rule = (y, label, className = "grid") => [
    shape("line", className, { x1: LEFT, x2: width, y1: y, y2: y }),
    shape("text", "end", { x: LEFT - 8, y: y + 4 }, label),
  ];

  const nodes = [0, top / 2, top].flatMap((value) => rule(base - value * scale, value));
  for (const second of seconds) {
    let y = base;
    for (const kind of ["served", "failed", "refused"].filter((name) => second[name])) {
      y -= second[kind] * scale;
      const box = { x: x(second.at), y, width: step * 0.8, height: second[kind] * scale };
      const bar = shape("rect", kind, box);
      bar.append(shape("title", "", {}, `${second[kind]} ${kind}`));
      nodes.push(bar);
    }
    const box = { x: x(second.at), y: riskY(second.risk), width: step * 0.8 };
    const level = second.risk >= ALARM ? "alarm" : "calm";
    nodes.push(shape("rect", level, { ...box, height: riskBase - box.y }));
  }
  nodes.push(...rule(riskBase, "risk"), ...rule(riskY(ALARM), ALARM, "threshold"));
  for (const [ago, label, anchor] of [[120, "2 min ago", ""], [60, "1 min", "middle"], [0, "now", "end"]]) {
    nodes.push(shape("text", anchor, { x: width - ago * step, y: height - 2 }, label));
  }
  svg.replaceChildren(...nodes);
}
