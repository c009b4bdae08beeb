export function parseQuery(text) {
  const filters = {};
  for (const pair of text.replace(/^\?/, "").split("&").filter(Boolean)) {
    const [key, value] = pair.split("=");
    filters[key] = value;
  }
  return filters;
}

export function formatQuery(filters) {
  return Object.entries(filters)
    .filter(([, value]) => value)
    .map(([key, value]) => `${key}=${value}`)
    .join("&");
}
