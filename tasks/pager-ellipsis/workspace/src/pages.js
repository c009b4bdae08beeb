"use strict";

function pageList(current, last) {
  if (current < 1 || current > last) {
    throw new RangeError(`no page ${current} of ${last}`);
  }
  return Array.from({ length: last }, (_, index) => index + 1);
}

module.exports = { pageList };
