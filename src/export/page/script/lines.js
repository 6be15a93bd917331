// The charts of the score and the scalars.

/** @type {WeakMap<Series, {points: Point[], means: Point[]}>} */
const parsedSeries = new WeakMap();

/** @param {Series} series */
function parse(series) {
  /** @type {(entry: string) => Point} */
  const point = (entry) => {
    const [position, value, third = position] = entry.replace("inf", "Infinity").split(" ").map(Number);
    return [position, value, third];
  };
  const list = (/** @type {string} */ text) => (text ? text.split(",").map(point) : []);
  const parsed = parsedSeries.get(series) ?? { points: list(series.points), means: list(series.means) };
  parsedSeries.set(series, parsed);
  return parsed;
}

/**
 * What to smooth: a thinned line has only extremes as its points, and so gives its means.
 * @param {Series} series
 * @returns {Point[]}
 */
function samplesOf(series) {
  const { points, means } = parse(series);
  if (!means.length) return points.map(([position, value]) => [position, value, 1]);
  return [...means, ...points.filter((it) => !Number.isFinite(it[1]))].sort((a, b) => a[0] - b[0]);
}

/**
 * An exponential moving average without a bias towards its start, as TensorBoard's.
 * @param {Point[]} samples
 * @returns {Point[]}
 */
function smoothed(samples) {
  const weight = smoothing();
  let sum = 0;
  let total = 0;
  return samples.map(([position, value, count]) => {
    if (!Number.isFinite(value)) return [position, NaN, count];
    const kept = weight ** count;
    sum = kept * sum + (1 - kept) * value;
    total = kept * total + (1 - kept);
    return [position, sum / total, count];
  });
}

/**
 * `fine` takes the place of the part that it covers.
 * @param {Point[]} coarse
 * @param {Point[]} fine
 */
function spliced(coarse, fine) {
  if (!fine.length) return coarse;
  const last = fine[fine.length - 1][0];
  return [...coarse.filter((it) => it[0] < fine[0][0]), ...fine, ...coarse.filter((it) => it[0] > last)];
}

/**
 * @param {Chart} chart
 * @param {RunWorker[]} workers
 * @returns {Line[]}
 */
function linesOf(chart, workers) {
  const fineLines = currentDetail()?.charts.find((it) => it.key === chart.key)?.lines ?? [];
  return chart.lines.flatMap((series) => {
    const worker = workers.find((it) => it.number === series.worker);
    if (!worker) return [];
    const fine = fineLines.find((it) => it.worker === series.worker && it.name === series.name);
    const points = spliced(parse(series).points, fine ? parse(fine).points : []);
    const samples = () => spliced(samplesOf(series), fine ? samplesOf(fine) : []);
    return [{ worker, series, points, smoothed: smoothing() ? smoothed(samples()) : [] }];
  });
}

/**
 * The values that the y axis covers. A run with a finding may blow up and flatten the others, so it leaves at the top.
 * @param {{line: Line, points: Point[]}[]} lines
 * @param {boolean} isLog
 * @returns {Span}
 */
function rangeOf(lines, isLog) {
  const ranges = lines.map(({ points }) => extent(points.map((it) => (!isLog || it[1] > 0 ? it[1] : NaN))));
  const isFaulty = (/** @type {number} */ at) => data.findings.some((it) => it.worker === lines[at].line.worker.number);
  const [low, highest] = extent(ranges.flat());
  const usual = extent(ranges.filter((_, at) => !isFaulty(at)).flat())[1];
  return [low, usual > 0 && highest > 1000 * usual ? 10 * usual : highest];
}

/**
 * @param {Figure} figure
 * @param {Chart} chart
 * @param {RunWorker[]} workers
 */
function showLines(figure, chart, workers) {
  const lines = linesOf(chart, workers);
  const span = zoom() ?? extent(lines.flatMap((it) => [it.points[0][0], it.points[it.points.length - 1][0]]));
  const isWithin = (/** @type {Point} */ it) => it[0] >= span[0] && it[0] <= span[1];
  const seen = lines.map((line) => ({ line, points: line.points.filter(isWithin) })).filter((it) => it.points.length);
  const rangeBy = (/** @type {boolean} */ isLog) => rangeOf(seen, isLog);
  const [least, greatest] = rangeBy(true);
  const suitsLog = rangeBy(false)[0] >= 0 && greatest > 1000 * least;
  const scale = choices.get(`scale ${chart.key}`);
  const isLog = least <= greatest && (scale ? scale === "log" : suitsLog);
  const range = rangeBy(isLog);
  offerLogScale(figure, chart.key, isLog, least <= greatest);
  const countsOn = seen.some((it) => it.points.some((point) => point[0] !== point[2]));
  const digits = range[1] - range[0] < Math.abs(range[1]) / 100 ? 6 : 4;

  figure.show(chart.title, 220, (pen, width, height) => {
    const place = frame(pen, { width, height, span, range, isLog, unit: chart.unit, countsOn });
    const { x, y, top, bottom } = place;
    const marked = data.table.rows.length === 1 ? data.findings : [followed() ?? []].flat();
    markFindings(pen, marked, place);
    const heightOf = (/** @type {number} */ it) => (isLog && it <= 0 ? bottom : Math.max(top, Math.min(bottom, y(it))));
    const pixel = (/** @type {Point} */ it) => [x(it[0]), Number.isFinite(it[1]) ? heightOf(it[1]) : NaN];
    drawLines(pen, lines, pixel, range, place);
    const spotAt = (/** @type {Point} */ it) => ({ x: x(it[0]), y: Number.isFinite(it[1]) ? heightOf(it[1]) : top });
    return {
      x,
      span,
      rows: seen.length,
      length: (row) => seen[row].points.length,
      spot: (row, index) => {
        const point = seen[row].points[index];
        return { ...spotAt(point), text: describePoint(seen[row].line, point, chart, digits) };
      },
      find: (atX, atY) => {
        const distance = (/** @type {Point} */ it) => Math.hypot(x(it[0]) - atX, (spotAt(it).y - atY) / 12);
        const best = seen.map(({ points }) => nearest(points.length, (at) => distance(points[at])));
        const spots = best.map((at, row) => spotAt(seen[row].points[at]));
        const row = nearest(seen.length, (at) => Math.hypot(spots[at].x - atX, spots[at].y - atY));
        return seen.length ? [row, best[row]] : null;
      },
    };
  });
}

/**
 * @param {Line} line
 * @param {Point} point
 * @param {Chart} chart
 * @param {number} digits
 */
function describePoint(line, [position, value, iteration], chart, digits) {
  const names = [data.workers.length > 1 && line.worker.label, chart.title !== line.series.name && line.series.name];
  const smooth = line.smoothed[nearest(line.smoothed.length, (at) => Math.abs(line.smoothed[at][0] - position))];
  const figures = [
    `step ${iteration}: ${shown(value, digits)}${chart.unit}`,
    smooth && `smoothed: ${shown(smooth[1], digits)}`,
  ];
  return [...names, ...figures].filter(Boolean).join("\n");
}

/**
 * @param {Pen} pen
 * @param {Line[]} lines
 * @param {(point: Point) => number[]} pixel
 * @param {Span} range
 * @param {{left: number, right: number, top: number, bottom: number}} place
 */
function drawLines(pen, lines, pixel, [low, high], { left, right, top, bottom }) {
  const picked = choices.getAll("pick").filter((run) => lines.some((it) => it.worker.run === run));
  const isPicked = (/** @type {Line} */ it) => Number(picked.includes(it.worker.run));
  const fault = themed("fault");
  for (const line of [...lines].sort((a, b) => isPicked(a) - isPicked(b))) {
    const opacity = picked.length && !isPicked(line) ? 0.15 : 1;
    pen.strokeStyle = pen.fillStyle = colourOf(line.worker.run);
    // A browser draws lines of one pixel many times faster.
    pen.lineWidth = isPicked(line) ? 2.3 : lines.length > 16 ? 1 / devicePixelRatio : 1.3;
    pen.setLineDash(line.series.is_validation ? [6, 3] : []);
    pen.globalAlpha = line.smoothed.length ? opacity / 4 : opacity;
    const pixels = line.points.map(pixel);
    stroke(pen, pixels);
    pen.globalAlpha = opacity;
    stroke(pen, line.smoothed.map(pixel));
    const isSparse = pixels.filter(([x]) => x >= left && x <= right).length < 30;
    pixels.forEach(([x, y], at) => {
      const isAlone = !Number.isFinite(pixels[at - 1]?.[1]) && !Number.isFinite(pixels[at + 1]?.[1]);
      if (isSparse || isAlone) pen.fillRect(x - 2, y - 2, 4, 4);
    });
    if (data.workers.length === 1) pen.fillStyle = fault;
    let free = left - 1;
    line.points.forEach(([, value], at) => {
      const [x] = pixels[at];
      const sign = !Number.isFinite(value) ? "×" : value > high ? "↑" : value < low ? "↓" : "";
      if (!sign || x < free || x > right) return;
      drawSign(pen, sign, x, sign === "↓" ? bottom - 4 : top);
      free = x + 9;
    });
  }
}

/**
 * @param {Figure} figure
 * @param {string} key
 * @param {boolean} isLog
 * @param {boolean} isPossible
 */
function offerLogScale(figure, key, isLog, isPossible) {
  /** @type {HTMLElement} */
  const label = figure.caption.querySelector("label") ?? element("label", figure.caption, "log ");
  const box = label.querySelector("input") ?? element("input", label, { type: "checkbox" });
  label.hidden = !isPossible;
  box.checked = isLog;
  box.onchange = () => choose({ [`scale ${key}`]: box.checked ? "log" : "linear" });
}

function showCharts() {
  const workers = visibleWorkers();
  const charts = data.charts.filter((chart) =>
    chart.lines.some((line) => workers.some((it) => it.number === line.worker)),
  );
  const all = arrange(
    find("#scalars .charts"),
    charts.map((it) => it.key),
  );
  for (const [index, chart] of charts.entries()) showLines(all[index], chart, workers);
}
