export function parseQuery(text) {
  const params = new URLSearchParams(text);
  const entries = [...new Set(params.keys())].map((key) => {
    const values = params.getAll(key);
    return [key, values.length === 1 ? values[0] : values];
  });
  return Object.fromEntries(entries);
}

export function formatQuery(filters) {
  const params = new URLSearchParams();
  for (const key of Object.keys(filters).sort()) {
    for (const value of [filters[key]].flat()) {
      if ((value ?? "") !== "") params.append(key, value);
    }
  }
  return params.toString();
}
