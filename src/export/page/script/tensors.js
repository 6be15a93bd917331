// The heat maps of a worker's tensors, and the distributions of one layer.

/** @type {{title: string, table: "parameters" | "layers", cell: number, shows: string[], isShare?: boolean}[]} */
const MAPS = [
  { title: "Gradient size (mean magnitude)", table: "parameters", cell: 0, shows: ["gradients"] },
  { title: "Update ratio (update over value)", table: "parameters", cell: 1, shows: ["updates", "parameters"] },
  { title: "Activation size (mean magnitude)", table: "layers", cell: 0, shows: ["activations"] },
  { title: "Zeros (share of the activations)", table: "layers", cell: 1, shows: ["dead_layer"], isShare: true },
];
// The viridis scale, which suits colour-blind readers.
const SHADES = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
const QUANTILES = ["min", "5%", "25%", "median", "75%", "95%", "max"];
const MOST_SPREADS = 24;

/** @param {string} base64 */
function floats(base64) {
  const bytes = new DataView(Uint8Array.from(atob(base64), (it) => it.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 4 }, (_, at) => bytes.getFloat32(4 * at, true));
}

/** @param {Column} column */
function stepsOf([, , first, last]) {
  return first === last ? `step ${first}` : `steps ${first} to ${last}`;
}

/** @param {number} share */
function shade(share) {
  const at = Math.min(Math.max(share || 0, 0), 1) * (SHADES.length - 1);
  const index = Math.min(Math.floor(at), SHADES.length - 2);
  const [from, to] = SHADES.slice(index);
  return `rgb(${from.map((part, channel) => Math.round(part + (to[channel] - part) * (at - index)))})`;
}

/** @param {Pen} pen */
function hatching(pen) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const ink = /** @type {Pen} */ (tile.getContext("2d"));
  Object.assign(ink, { fillStyle: "#d55e00", strokeStyle: "#fff" }).fillRect(0, 0, 6, 6);
  stroke(ink, [
    [0, 6],
    [6, 0],
  ]);
  return pen.createPattern(tile, "repeat") ?? "#d55e00";
}

/**
 * Names differ by their numbers and their ends, so the words before those are cut first.
 * @param {Pen} pen
 * @param {string} name
 * @param {number} width
 */
function shortened(pen, name, width) {
  const fits = (/** @type {string} */ text) => pen.measureText(text).width <= width;
  let text = name.slice(-200);
  for (let before = ""; !fits(text) && before !== text; ) {
    before = text;
    text = text.replace(/([a-z])[a-z_]{2,}(?=.*[./])/i, "$1…");
  }
  while (!fits(text) && text.length > 2) text = `…${text.slice(2)}`;
  return text;
}

/**
 * @param {Pen} pen
 * @param {Span} range
 * @param {number} left
 * @param {number} right
 * @param {boolean} isShare
 * @returns the colour of each cell
 */
function drawLegend(pen, range, left, right, isShare) {
  const end = right - 76;
  const key = axis(range, left, end, { isLog: !isShare, count: end - left < 200 ? 3 : 5 });
  const [zero, absent, spoilt] = [themed("zero"), themed("absent"), hatching(pen)];
  for (const tick of range[0] <= range[1] ? key.ticks : []) {
    pen.fillText(isShare ? `${shown(100 * tick)}%` : key.label(tick), key(tick), 22);
  }
  pen.fillText("NaN", right - 12, 22);
  if (!isShare) pen.fillText("0", right - 42, 22);
  for (let at = left; at < end; at++)
    Object.assign(pen, { fillStyle: shade((at - left) / (end - left)) }).fillRect(at, 6, 2, 8);
  Object.assign(pen, { fillStyle: spoilt }).fillRect(right - 24, 6, 24, 8);
  if (!isShare) Object.assign(pen, { fillStyle: zero }).fillRect(right - 54, 6, 24, 8);
  return (/** @type {number} */ cell) => {
    if (cell < 0 || cell === Infinity) return cell < 0 ? absent : spoilt;
    return cell === 0 && !isShare ? zero : shade((key(cell) - left) / (end - left));
  };
}

/**
 * A cell below 0 is absent, and an infinite one is not finite.
 * @param {Figure} figure
 * @param {{title: string, isShare?: boolean}} map
 * @param {Model} model
 * @param {{name: string, layer: string, cells: number[]}[]} rows
 * @param {string} chosen layer
 */
function showHeatMap(figure, { title, isShare = false }, { columns, worker }, rows, chosen) {
  const top = 34;
  const bottom = top + Math.min(rows.length * 16, 480);
  const pitch = (bottom - top) / rows.length;
  const [lastStart, lastEnd] = columns[columns.length - 1];
  const edges = [...columns.map((it) => it[0]), lastEnd + Math.max(1, lastStart - (columns.at(-2)?.[1] ?? lastStart))];
  const span = zoom() ?? extent(edges);
  const seen = [...columns.keys()].filter((at) => edges[at + 1] > span[0] && edges[at] <= span[1]);
  /** @type {Span} */
  const range = isShare
    ? [0, 1]
    : extent(rows.flatMap((row) => seen.map((at) => row.cells[at]).filter((it) => it > 0)));
  const told = (/** @type {number} */ cell) => {
    if (cell === Infinity || !(cell >= 0)) return cell === Infinity ? "NaN or infinite" : "not measured";
    return isShare ? `${shown(100 * cell, 3)}%` : shown(cell);
  };
  figure.show(title, bottom + 36, (pen, width) => {
    const left = Math.min(width * 0.38, extent(rows.map((row) => pen.measureText(row.name).width))[1] + 20);
    const right = width - 20;
    const x = stepAxis(
      pen,
      span,
      { left, right, bottom },
      columns.some((it) => it[1] !== it[3]),
    );
    const colour = drawLegend(pen, range, left, right, isShare);
    const edge = (/** @type {number} */ at) => Math.round(Math.max(left, Math.min(right, x(edges[at]))));
    // Rows that are thinner than a pixel share one, which shows the highest.
    const group = Math.ceil(1 / pitch);
    for (let first = 0; first < rows.length; first += group) {
      const [from, to] = [first, Math.min(first + group, rows.length)].map((row) => Math.round(top + row * pitch));
      for (const at of seen) {
        pen.fillStyle = colour(Math.max(...rows.slice(first, first + group).map((row) => row.cells[at] ?? -1)));
        pen.fillRect(edge(at), from, Math.max(1, edge(at + 1) - edge(at)), Math.max(1, to - from));
      }
    }
    const middle = (/** @type {number} */ row) => top + (row + 0.5) * pitch;
    Object.assign(pen, { fillStyle: themed("ink"), textAlign: "right" });
    rows.forEach((row, index) => {
      if (index % Math.ceil(13 / pitch) === 0)
        pen.fillText(shortened(pen, row.name, left - 12), left - 10, middle(index));
      if (row.layer === chosen) pen.fillRect(left - 6, middle(index) - pitch / 2, 4, Math.max(pitch, 3));
    });
    const findings = data.findings.filter((it) => it.worker === worker && it.position >= span[0]);
    markFindings(pen, findings, { x, top: top - 4, bottom: bottom + 4 });
    return {
      x,
      span,
      rows: seen.length ? rows.length : 0,
      length: () => seen.length,
      spot: (row, index) => ({
        x: (edge(seen[index]) + edge(seen[index] + 1)) / 2,
        y: middle(row),
        text: `${rows[row].name}\n${stepsOf(columns[seen[index]])}: ${told(rows[row].cells[seen[index]])}`,
        choose: () => choose({ layer: rows[row].layer }),
      }),
      find: (atX, atY) => {
        const row = Math.floor((atY - top) / pitch);
        return rows[row] && seen.length
          ? [
              row,
              Math.max(
                0,
                seen.findLastIndex((at) => edge(at) <= atX),
              ),
            ]
          : null;
      },
    };
  });
}

/**
 * @param {Figure} figure
 * @param {string} title
 * @param {Model} model
 * @param {number[]} all for each column, the `QUANTILES` and whether a value is not finite
 */
function showBands(figure, title, { coarse: columns, worker }, all) {
  const span = zoom() ?? extent(columns.flatMap((it) => [it[0], it[1]]));
  const samples = Array.from({ length: all.length / 8 }, (_, at) => {
    const column = columns[at];
    const position = Math.max(span[0], column[0]);
    return { column, position, figures: all.slice(8 * at, 8 * at + 7), isSpoilt: all[8 * at + 7] === 1 };
  }).filter(
    (it) => (Number.isFinite(it.figures[0]) || it.isSpoilt) && it.column[1] >= span[0] && it.column[0] <= span[1],
  );
  const range = extent(samples.flatMap((it) => it.figures));
  figure.show(title, 200, (pen, width, height) => {
    const place = frame(pen, { width, height, span, range, countsOn: columns.some((it) => it[1] !== it[3]) });
    const { x, y, top } = place;
    pen.strokeStyle = pen.fillStyle = (darkness.matches ? DARK_COLOURS : LIGHT_COLOURS)[0];
    pen.lineWidth = 1.5;
    samples.forEach((it, at) => {
      // A band does not reach across to steps whose values are all gone.
      const next = Number.isFinite(samples[at + 1]?.figures[0]) ? samples[at + 1] : it;
      const [from, to] = [
        x(it.position),
        next === it ? Math.max(x(it.column[1]), x(it.position) + 4) : x(next.position),
      ];
      const edge = (/** @type {number} */ index) => [
        [from, y(it.figures[index])],
        [to, y(next.figures[index])],
      ];
      pen.globalAlpha = 0.22;
      for (const index of [0, 1, 2]) {
        pen.beginPath();
        for (const [atX, atY] of [...edge(index), ...edge(6 - index).reverse()]) pen.lineTo(Math.round(atX), atY);
        pen.fill();
      }
      pen.globalAlpha = 1;
      stroke(pen, edge(3));
    });
    markFindings(
      pen,
      data.findings.filter((it) => it.worker === worker),
      place,
    );
    pen.fillStyle = themed("fault");
    for (const it of samples.filter((it) => it.isSpoilt)) drawSign(pen, "×", x(it.position), top);
    return {
      x,
      span,
      rows: Math.min(1, samples.length),
      length: () => samples.length,
      spot: (_, index) => {
        const { column, position, figures, isSpoilt } = samples[index];
        const known = figures.flatMap((it, at) => (Number.isFinite(it) ? [`${QUANTILES[at]} ${shown(it, 3)}`] : []));
        const text = [stepsOf(column), ...(isSpoilt ? ["has NaN or infinite values"] : []), ...known.reverse()].join(
          "\n",
        );
        return { x: x(position), y: [y(figures[3]), y(figures[6])].find(Number.isFinite) ?? top, text };
      },
      find: (atX) =>
        samples.length
          ? [
              0,
              Math.max(
                0,
                samples.findLastIndex((it) => x(it.position) <= atX + 3),
              ),
            ]
          : null,
    };
  });
}

/**
 * @param {string} selector
 * @param {string[][]} options each a value and a text
 * @param {string | undefined} chosen
 */
function showMenu(selector, options, chosen) {
  refill(find(selector), options, (menu) => {
    for (const [value, textContent] of options) element("option", menu, { value, textContent });
  });
  find(selector).value = chosen ?? "";
}

function showTensors() {
  const worker = modelWorker();
  find("#layers").hidden = !worker;
  showMenu(
    "#model",
    data.workers.filter((it) => it.has_tensors).map((it) => [it.id, it.label]),
    worker?.id,
  );
  find("p:has(#model)").hidden = data.workers.length === 1;
  const model = [...(currentDetail()?.models ?? []), ...data.models].find((it) => it.worker === worker?.number);
  const all = model ? [...model.layers, ...model.parameters] : [];
  const names = [...new Set(all.map((row) => row.layer))];
  const found = followed()?.worker === worker?.number && all.find((row) => row.name === followed()?.name)?.layer;
  const layer = names.find((it) => it === choices.get("layer")) ?? (found || names[0]);
  showMenu(
    "#layer",
    names.map((it) => [it, it]),
    layer,
  );

  const maps = MAPS.map((map) => {
    const cellsOf = (/** @type {TensorRow} */ row) => floats(row.cells).filter((_, at) => at % 2 === map.cell);
    return { map, rows: (model?.[map.table] ?? []).map((row) => ({ ...row, cells: cellsOf(row) })) };
  }).filter(({ rows }) => rows.some((row) => row.cells.some((it) => it >= 0)));
  const mapFigures = arrange(
    find("#maps"),
    maps.map((it) => it.map.title),
  );

  const spreadsOf = (/** @type {TensorRow[]} */ rows, /** @type {string[]} */ roles) =>
    rows
      .filter((row) => row.layer === layer)
      .flatMap((row) => roles.map((role, at) => ({ title: `${row.name}: ${role}`, figures: floats(row.spreads[at]) })));
  const spreads = [
    ...spreadsOf(model?.parameters ?? [], ["values", "gradients", "updates"]),
    ...spreadsOf(model?.layers ?? [], ["activations"]),
  ]
    .filter(({ figures }) => figures.some((it, at) => (at % 8 === 7 ? it === 1 : Number.isFinite(it))))
    .slice(-MOST_SPREADS);
  const spreadFigures = arrange(
    find("#spreads"),
    spreads.map((it) => it.title),
  );
  if (!model) return;
  for (const [at, { map, rows }] of maps.entries()) showHeatMap(mapFigures[at], map, model, rows, layer);
  for (const [at, { title, figures }] of spreads.entries()) showBands(spreadFigures[at], title, model, figures);
}

/**
 * The heat map that shows a finding, if it has a place among the tensors.
 * @param {Finding} finding
 */
function mapOf({ kind, what, name }) {
  const map =
    MAPS.find((it) => it.shows.includes(kind) && what === "activations") ?? MAPS.find((it) => it.shows.includes(what));
  return name && map && (figures.get(find("#maps"))?.get(map.title)?.box ?? find("#layers"));
}
