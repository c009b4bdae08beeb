"use strict";

const { pageList } = require("./pages.js");

function renderPager(current, last) {
  return pageList(current, last)
    .map((page) => {
      if (typeof page !== "number") return `<span>${page}</span>`;
      return page === current ? `<b>${page}</b>` : `<a href="?page=${page}">${page}</a>`;
    })
    .join("");
}

module.exports = { renderPager };
