import { formatQuery, parseQuery } from "./query.js";

/** The link to the same results with some filters changed. Any change goes back to page 1. */
export function withFilters(link, changes) {
  const [path, query = ""] = link.split("?");
  const next = formatQuery({ ...parseQuery(query), page: null, ...changes });
  return next ? `${path}?${next}` : path;
}
