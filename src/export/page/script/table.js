// The table of runs, and their settings.

const MOST_ROWS = 500;

/** The rows in the order that the reader chose, or else by rank. Those without a value come last either way. */
function sortedRows() {
  const rows = filteredRows();
  const column = choices.get("sort");
  const index = data.table.columns.indexOf(column ?? "");
  if (column !== "run" && index < 0) return rows;
  const sign = choices.get("order") === "descending" ? -1 : 1;
  /** @type {(row: RunRow) => Cell} */
  const cellOf = (row) => (index < 0 ? [row.label, null, null] : row.cells[index]);
  const lacksValue = (/** @type {Cell} */ cell) => Number(!cell || (cell[1] === null && cell[2] !== null));
  const collator = new Intl.Collator(undefined, { numeric: true });
  return rows.sort((first, second) => {
    const [a, b] = [cellOf(first), cellOf(second)];
    if (!a || !b || lacksValue(a) || lacksValue(b)) return lacksValue(a) - lacksValue(b);
    return sign * (a[1] !== null && b[1] !== null ? a[1] - b[1] : collator.compare(a[0], b[0]));
  });
}

/**
 * A third click goes back to the ranking.
 * @param {Element} row
 * @param {string} column
 */
function addHeading(row, column) {
  const order = choices.get("sort") === column ? (choices.get("order") ?? "ascending") : "none";
  const button = element("button", element("th", row, { ariaSort: order }), {
    textContent: column,
    name: `sort ${column}`,
  });
  button.onclick = () =>
    choose({ sort: order === "descending" ? null : column, order: order === "ascending" ? "descending" : null });
}

/**
 * @param {Element} body
 * @param {RunRow} run
 */
function addRow(body, { id, label, has_failed, cells }) {
  const row = element("tr", body, { className: has_failed ? "failed" : "" });
  const first = element("td", row);
  const isShown = !choices.getAll("hide").includes(id);
  const box = element("input", first, {
    type: "checkbox",
    checked: isShown,
    name: `show ${id}`,
    ariaLabel: `Show ${label}`,
  });
  box.disabled = !data.workers.some((it) => it.run === id);
  box.style.accentColor = box.disabled ? "" : colourOf(id);
  box.onchange = () => toggle("hide", id);
  const ariaPressed = String(choices.getAll("pick").includes(id));
  const button = element("button", first, { name: `pick ${id}`, title: "Highlight this run", ariaPressed });
  button.onclick = () => toggle("pick", id);
  element("bdi", button, label);
  for (const cell of cells) {
    const place = element("td", row);
    element("span", place, cell?.[0] ?? "-");
    if (cell && cell[2] !== null) element("small", place, `at ${cell[2]}`);
  }
}

function showTable() {
  const { heading, columns, rows: all } = data.table;
  const rows = sortedRows();
  const listed = rows.slice(0, MOST_ROWS);
  find("#ranking h2").textContent = all.length === 1 ? "Run" : `Runs, ranked by ${heading}`;
  find("#choice").hidden = all.length === 1 && !choices.has("filter");
  find("#count").textContent = listed.length < all.length ? `${listed.length} of ${all.length} runs are listed.` : "";
  find("#filter").value = choices.get("filter") ?? "";
  refill(find("thead"), [columns, choices.get("sort"), choices.get("order")], (head) => {
    const row = element("tr", head);
    for (const column of ["run", ...columns]) addHeading(row, column);
  });
  const content = [listed, choices.getAll("hide"), choices.getAll("pick"), darkness.matches, data.workers.length];
  refill(find("tbody"), content, (body) => {
    for (const run of listed) addRow(body, run);
  });
}

function showSettings() {
  const rows = data.table.rows.filter((it) => it.settings.length).sort((a, b) => a.label.localeCompare(b.label));
  find("#settings").hidden = !rows.length;
  refill(
    find("#settings div"),
    rows.map((it) => [it.label, it.settings]),
    (parent) => {
      for (const { label, settings } of rows) {
        const details = element("details", parent, { open: data.table.rows.length === 1 });
        element("bdi", element("summary", details), label);
        const table = element("table", details);
        for (const [name, value] of settings) {
          const row = element("tr", table);
          element("th", row, name);
          element("td", row, value);
        }
      }
    },
  );
}
