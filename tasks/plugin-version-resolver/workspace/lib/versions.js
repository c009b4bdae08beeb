const parts = (version) => version.split(".").map(Number);

/** Negative when `a` is older than `b`. */
export function compare(a, b) {
  const [[aMajor, aMinor], [bMajor, bMinor]] = [parts(a), parts(b)];
  return aMajor - bMajor || aMinor - bMinor;
}

/** `*` is anything, `^1.2` is 1.2 or a later 1.x, and `1.2` is exactly that. */
export function satisfies(version, range) {
  if (range === "*") return true;
  if (!range.startsWith("^")) return version === range;
  const least = range.slice(1);
  return parts(version)[0] === parts(least)[0] && compare(version, least) >= 0;
}
