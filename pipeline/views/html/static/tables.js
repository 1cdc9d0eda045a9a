// Sorting a table by a click on a heading, and folding a long one.
"use strict";

const FOLDED_ROWS = 15;

for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const button = (textContent) => Object.assign(document.createElement("button"), { type: "button", textContent });
  const more = button(`Show all ${whole(body.rows.length)}`);
  more.hidden = body.rows.length <= FOLDED_ROWS + 5;
  const fold = () => [...body.rows].forEach((row, index) => (row.hidden = !more.hidden && index >= FOLDED_ROWS));
  more.addEventListener("click", () => {
    more.hidden = true;
    fold();
  });
  table.parentElement.after(more);
  fold();

  headings.forEach((heading, column) => {
    heading.replaceChildren(button(heading.textContent));
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const compare = (a, b) => {
        if (heading.matches(".text")) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
        const [x, y] = [a.dataset.order, b.dataset.order];
        return x && y ? sign * (x - y) : !x - !y; // cells without a figure stay last
      };
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
      fold();
    });
  });
}
