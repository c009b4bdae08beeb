export function slug(text) {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N} -]/gu, "")
    .replaceAll(" ", "-");
}

export function uniqueSlug(text, taken) {
  const base = slug(text);
  let anchor = base;
  for (let suffix = 1; taken.has(anchor); suffix++) anchor = `${base}-${suffix}`;
  taken.add(anchor);
  return anchor;
}
