// What `page_data.py` put in the page.

const readJson = (id) => JSON.parse(byId(id).textContent);

const INDEX = readJson("index");
const OUTCOMES = readJson("outcomes");
const AGENTS = new Map(INDEX.agents.map((agent, place) => [agent.name, { ...agent, place }]));
const TASKS = new Map(INDEX.tasks.map((task) => [task.id, task]));
const ROWS = readJson("rows")
  .map((row, position) => ({ ...row, position }))
  .sort((a, b) => AGENTS.get(a.agent).place - AGENTS.get(b.agent).place);

const wholePage = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

function findRow({ agent, task, run }) {
  return ROWS.find((row) => row.agent === agent && row.task === task && row.run === Number(run));
}

async function loadDetails(row) {
  const id = `details-${row.position}`;
  // An element with nothing after it may be only half read.
  if (!byId(id)?.nextElementSibling) await wholePage;
  const bytes = atob(byId(id).textContent);
  const packed = new Uint8Array(bytes.length);
  // `Uint8Array.from` would freeze the page on a long attempt.
  for (let n = 0; n < bytes.length; n++) packed[n] = bytes.charCodeAt(n);
  const text = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(text).json();
}
