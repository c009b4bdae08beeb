// The fragment is `#view?name=value&...`, so that whatever is on screen can be linked to.

function link(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `#${view}?${new URLSearchParams(given)}` : `#${view}`;
}

function replayLink({ agent, task, run }, place = {}) {
  return link("replay", { agent, task, run, ...place });
}

function currentRoute() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { view, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Change the address without adding to the history or drawing again. */
function remember(fragment) {
  if (fragment !== location.hash) history.replaceState(null, "", fragment);
}
