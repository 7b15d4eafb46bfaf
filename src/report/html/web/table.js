// SPDX-License-Identifier: Apache-2.0
// Tables. The first column holds names, and takes the room that the others leave.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string} [order] makes it sortable
 * @property {boolean} [roomy] whether a narrow screen leaves it out
 */

const rowsAtOnce = 100;

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 */
function tableRow(columns, row) {
  const cells = columns.map((column) =>
    html("td", { class: column.roomy ? "roomy" : null }, column.cell(row)),
  );
  cells[0].title = cells[0].textContent || "";
  return html("tr", {}, ...cells);
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
function plainTable(columns, rows) {
  const titles = columns.map((column) =>
    html("th", { scope: "col", class: column.roomy ? "roomy" : null }, column.title),
  );
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, ...titles)),
    html("tbody", {}, ...rows.map((row) => tableRow(columns, row))),
  );
}

/**
 * A table that the reader sorts. It draws its first rows, and more on demand.
 * @template Row
 */
class SortedTable {
  /**
   * @param {string} key of its order in the address
   * @param {Column<Row>[]} columns
   * @param {() => Row[]} rows in their order until the reader chooses one
   * @param {(row: Row) => Element[]} draw
   */
  constructor(key, columns, rows, draw = (row) => [tableRow(columns, row)]) {
    this.key = key;
    this.columns = columns;
    this.rows = rows;
    this.draw = draw;
    this.limit = rowsAtOnce;
    this.table = plainTable(columns, []);
    this.footer = html("div");
    this.titles = Array.from(this.table.rows[0].cells);
    columns.forEach(({ title, order }, index) => {
      if (order)
        this.titles[index].replaceChildren(button(title, () => this.sortBy(title, index === 0)));
    });
    this.refresh();
  }

  get parts() {
    return [this.table, this.footer];
  }

  /**
   * @param {string} title
   * @param {boolean} risingFirst
   */
  sortBy(title, risingFirst) {
    const [first, second] = risingFirst ? [title, `-${title}`] : [`-${title}`, title];
    remember({ [this.key]: setting(this.key) === first ? second : first });
    this.refresh();
  }

  sorted() {
    const chosen = setting(this.key);
    const sign = chosen.startsWith("-") ? -1 : 1;
    const index = this.columns.findIndex(({ title }) => title === chosen.replace(/^-/, ""));
    const order = index >= 0 && this.columns[index].order;
    this.titles.forEach((title) => title.removeAttribute("aria-sort"));
    if (!order) return this.rows();
    this.titles[index].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    return this.rows()
      .slice()
      .sort((a, b) => sign * (Number(order(a) > order(b)) - Number(order(a) < order(b))));
  }

  refresh() {
    const rows = this.sorted();
    this.table.tBodies[0].replaceChildren(
      ...rows.slice(0, this.limit).flatMap((row) => this.draw(row)),
    );
    const more = button(`Show more of the ${countText(rows.length)}`, () => {
      this.limit *= 4;
      this.refresh();
    });
    more.className = "more";
    this.footer.hidden = rows.length > 0 && rows.length <= this.limit;
    this.footer.replaceChildren(rows.length === 0 ? note("Nothing matches.") : more);
  }
}
