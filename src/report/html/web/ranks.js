// SPDX-License-Identifier: Apache-2.0
// The ranks side by side, and who sent how much to whom.

/**
 * @param {number} first
 * @param {number} last
 */
function ranksText(first, last) {
  return first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
}

/** @param {Ranks} ranks */
function addRankMap({ rows, columns, efficiency, count, job }) {
  const card = addCard(
    "Time and memory by rank",
    figures([
      job && ["Job", `${job.number} of ${job.count}`],
      ["Ranks", countText(count)],
      efficiency && ["Parallel efficiency", shareText(efficiency.parallel)],
      efficiency && ["Load balance", shareText(efficiency.load_balance)],
      efficiency && ["Communication", shareText(efficiency.communication)],
    ]),
  );
  const room = card.children[0].clientWidth;
  const nameWidth = Math.min(220, 0.4 * room);
  const text = (/** @type {number} */ row, /** @type {number} */ column) => {
    const { name, kind, cells, mean, max, max_rank } = rows[row];
    const [first, last, host] = columns[column];
    const amount = kind === "bytes" ? sizeText : timeText;
    return (
      `${name}: ${first === last ? "" : "up to "}${amount(cells[column])} on ${ranksText(first, last)} (${host}). ` +
      `The mean is ${amount(mean)}, and the most ${amount(max)} on rank ${max_rank}.`
    );
  };
  card.append(
    ...heatMap(
      {
        description: "Time and memory by rank",
        columns: columns.length,
        nameWidth,
        rowHeight: 20,
        text,
        width: Math.min(room - nameWidth, 120 * columns.length),
        rowNames: rows.map((row) => row.name),
        columnName: (column) => String(columns[column][0]),
        heat: (row, column) => rows[row].cells[column] / rows[row].max,
      },
      "cell",
    ),
    heatScale("nothing", "the most in its row"),
  );
}

/** @param {Ranks["matrix"]} matrix */
function addMatrix({ size, step, cells }) {
  const card = addCard("Bytes sent, from the rank on the left to the rank below");
  if (cells.length === 0) {
    card.append(
      note(
        "No point-to-point message was recorded. Collectives are among the MPI calls of the Kernels view.",
      ),
    );
    return;
  }
  const side = Math.ceil(size / step);
  const links = new Map(
    cells.map(([from, to, bytes, messages]) => [from * side + to, { bytes, messages }]),
  );
  const linkAt = (/** @type {number} */ row, /** @type {number} */ column) =>
    links.get(row * side + column) || { bytes: 0, messages: 0 };
  const most = greatest(cells.map((cell) => cell[2]));
  const width = Math.min(card.children[0].clientWidth - 48, 640, 64 * side);
  const every = 2 ** Math.ceil(Math.log2(Math.max((24 * side) / width, 1)));
  const group = (/** @type {number} */ index) =>
    ranksText(index * step, Math.min((index + 1) * step, size) - 1);
  card.append(
    ...heatMap(
      {
        description: "Bytes sent between ranks",
        columns: side,
        nameWidth: 48,
        width,
        rowHeight: width / side,
        rowNames: Array.from({ length: side }, (_, row) =>
          row % every === 0 ? String(row * step) : "",
        ),
        columnName: (column) => String(column * step),
        // Any message at all shows.
        heat: (row, column) =>
          linkAt(row, column).messages > 0
            ? 0.1 + (0.9 * linkAt(row, column).bytes) / (most || 1)
            : 0,
        text: (row, column) =>
          `From ${group(row)} to ${group(column)}: ${sizeText(linkAt(row, column).bytes)} in ${countText(linkAt(row, column).messages, "message")}.`,
      },
      "link",
    ),
    heatScale("nothing", sizeText(most)),
  );
}

/** @param {Ranks} ranks */
function showRanks(ranks) {
  addRankMap(ranks);
  addMatrix(ranks.matrix);
}
