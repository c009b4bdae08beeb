"use strict";

const NEIGHBOURS = 2;

function pageList(current, last) {
  if (current < 1 || current > last) {
    throw new RangeError(`no page ${current} of ${last}`);
  }
  const shown = (page) => page === 1 || page === last || Math.abs(page - current) <= NEIGHBOURS;
  const list = [];
  for (let page = 1; page <= last; page++) {
    if (shown(page) || (shown(page - 1) && shown(page + 1))) list.push(page);
    else if (shown(page - 1)) list.push("…");
  }
  return list;
}

module.exports = { pageList };
