// SPDX-License-Identifier: Apache-2.0
// A grid of shaded cells, which the pointer or the arrow keys read out.

/**
 * @typedef {object} Grid
 * @property {string} description
 * @property {number} columns
 * @property {string[]} rowNames empty where a row goes without one
 * @property {(column: number) => string} columnName
 * @property {number} nameWidth
 * @property {number} width of all the cells
 * @property {number} rowHeight
 * @property {(row: number, column: number) => number} heat from 0 to 1
 * @property {(row: number, column: number) => string} text
 */

/** From a heat to its colour in the present theme. */
function heatColours() {
  const [cold, hot] = ["cold", "hot"].map((name) =>
    [1, 3, 5].map((at) => parseInt(colourOf(name).slice(at, at + 2), 16)),
  );
  return (/** @type {number} */ heat) =>
    `rgb(${cold.map((low, index) => Math.round(low + (hot[index] - low) * heat))})`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Grid} grid
 */
function paintGrid(pen, grid) {
  const { nameWidth, rowHeight } = grid;
  const cellWidth = grid.width / grid.columns;
  const shade = heatColours();
  const gap = (/** @type {number} */ size) => (size >= 8 ? 1 : 0);
  grid.rowNames.forEach((_, row) => {
    const [top, bottom] = [row, row + 1].map((edge) => Math.round(edge * rowHeight));
    for (let column = 0; column < grid.columns; ++column) {
      const [left, right] = [column, column + 1].map((edge) =>
        Math.round(nameWidth + edge * cellWidth),
      );
      // Where cells are narrower than pixels, the hottest shows.
      const sharing = Array.from({ length: Math.ceil(1 / cellWidth) }, (__, back) =>
        grid.heat(row, Math.max(column - back, 0)),
      );
      pen.fillStyle = shade(greatest(sharing) || 0);
      pen.fillRect(left, top, right - left - gap(cellWidth), bottom - top - gap(rowHeight));
    }
  });
  pen.fillStyle = colourOf("ink");
  pen.textAlign = "right";
  grid.rowNames.forEach((name, row) =>
    pen.fillText(
      fitted(pen, name, nameWidth - 8),
      nameWidth - 8,
      Math.max((row + 0.5) * rowHeight, 6),
    ),
  );
  pen.fillStyle = colourOf("faint");
  pen.textAlign = "center";
  const every = 2 ** Math.ceil(Math.log2(Math.max(48 / cellWidth, 1)));
  for (let column = 0; column < grid.columns; column += every) {
    const x = nameWidth + (column + 0.5) * cellWidth;
    if (column === 0 || x < nameWidth + grid.width - 14)
      pen.fillText(grid.columnName(column), x, grid.rowNames.length * rowHeight + 12);
  }
}

/**
 * @param {Grid} grid
 * @param {string} key of the chosen cell in the address
 */
function heatMap(grid, key) {
  const rows = grid.rowNames.length;
  const cellWidth = grid.width / grid.columns;
  const canvas = html("canvas");
  paintGrid(penFor(canvas, grid.nameWidth + grid.width, rows * grid.rowHeight + 22), grid);
  const cursor = html("div", { class: "cursor", hidden: "" });
  const holder = html(
    "div",
    { class: "heat", tabindex: 0, role: "application", "aria-label": grid.description },
    canvas,
    cursor,
  );
  const words = readout();
  words.append(note("Point at a cell, or use the arrow keys."));

  let [row, column] = [0, 0];
  const choose = (/** @type {number} */ newRow, /** @type {number} */ newColumn) => {
    [row, column] = [
      clamp(Math.floor(newRow) || 0, 0, rows - 1),
      clamp(Math.floor(newColumn) || 0, 0, grid.columns - 1),
    ];
    cursor.hidden = false;
    Object.assign(cursor.style, {
      left: `${grid.nameWidth + column * cellWidth}px`,
      top: `${row * grid.rowHeight}px`,
      width: `${Math.max(cellWidth - 1, 1)}px`,
      height: `${Math.max(grid.rowHeight - 1, 1)}px`,
    });
    words.replaceChildren(grid.text(row, column));
  };
  const move = (/** @type {number} */ down, /** @type {number} */ right) => () => {
    choose(row + down, column + right);
    remember({ [key]: `${row}.${column}` });
  };
  canvas.addEventListener("pointermove", (event) =>
    choose(event.offsetY / grid.rowHeight, (event.offsetX - grid.nameWidth) / cellWidth),
  );
  canvas.addEventListener("click", move(0, 0));
  onKeys(holder, {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
  });
  const [chosenRow, chosenColumn] = setting(key).split(".").map(Number);
  if (setting(key)) choose(chosenRow, chosenColumn);
  return [holder, words];
}

/**
 * @param {string} low
 * @param {string} high
 */
function heatScale(low, high) {
  return note(low, html("span", { class: "scale" }), high);
}
