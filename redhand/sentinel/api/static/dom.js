// Attackers write much of what is shown, so text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Rows stay in place between updates, so that focus, a selection or a click is never lost.
// `create(item)` gives [node, update]; `update(item)` runs now and on every later call.
export function syncList(list, items, create) {
  const old = new Map([...list.children].map((node) => [node.dataset.id, node]));
  const wanted = new Set(items.map((item) => item.id));
  for (const [id, node] of old) if (!wanted.has(id)) node.remove();
  items.forEach((item, index) => {
    let node = old.get(item.id);
    if (!node) {
      const [created, update] = create(item);
      node = Object.assign(created, { update });
      node.dataset.id = item.id;
    }
    node.update?.(item);
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
  });
}
