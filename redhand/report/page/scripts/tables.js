// Sorting by a click on a column's heading.

const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** Missing values come last whichever way the column runs. */
function sortedBy(items, key, descending) {
  return items
    .map((item) => [key(item), item])
    .sort(([a], [b]) => {
      if (a == null || b == null) return (a == null) - (b == null);
      const order = typeof a === "string" ? naturally(a, b) : a - b;
      return descending ? -order : order;
    })
    .map(([, item]) => item);
}

/** Mark `heading` as the sorted one, reversed if it already was. Returns whether it descends. */
function turnHeading(heading, descendingFirst) {
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : descendingFirst;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  return descending;
}

function cellValue(cell) {
  const { value } = cell.dataset;
  if (value === undefined) return cell.textContent.trim();
  return value === "" ? null : Number(value);
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  for (const heading of table.tHead.rows[0].cells) {
    heading.addEventListener("click", () => {
      const descending = turnHeading(heading, !heading.matches(".rank, .name"));
      body.append(...sortedBy(rows, (row) => cellValue(row.cells[heading.cellIndex]), descending));
    });
  }
}
