// Axes, and the frame that charts share.

/**
 * Maps values to pixels. Its ticks are round values.
 * @param {Span} range
 * @param {number} from
 * @param {number} to
 * @returns {Axis}
 */
function axis([low, high], from, to, { isLog = false, isWhole = false, count = 7 } = {}) {
  const forward = isLog ? Math.log10 : Number;
  let [start, end] = low <= high ? [forward(low), forward(high)] : [0, 1];
  if (start === end) {
    const room = isWhole ? 1 : Math.abs(start) / 10 || 1;
    start -= room;
    end += room;
  }
  const rough = end / count - start / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const least = isWhole || (isLog && end - start >= 2) ? 1 : 0;
  const gap = Math.max(least, ([1, 2, 5].find((it) => it * power >= rough) ?? 10) * power);
  const first = Math.ceil(start / gap);
  const ticks = Array.from({ length: 2 * count }, (_, at) => (first + at) * gap).filter((it) => it <= end);
  const needed = 2 + Math.ceil(Math.log10(Math.max(Math.abs(start), Math.abs(end)) / gap));
  const digits = Math.min(12, Math.max(3, isLog ? 1 - Math.floor(Math.log10(gap)) : needed)) || 3;
  // Halves keep the difference of the greatest values finite.
  const share = (/** @type {number} */ value) => (forward(value) / 2 - start / 2) / (end / 2 - start / 2);
  return Object.assign((/** @type {number} */ value) => from + share(value) * (to - from), {
    inverse: (/** @type {number} */ pixel) =>
      start + Math.min(1, Math.max(0, (pixel - from) / (to - from))) * (end - start),
    label: (/** @type {number} */ tick) => (isWhole ? String(tick) : shown(tick, digits)),
    ticks: isLog ? ticks.map((it) => Number((10 ** it).toPrecision(digits - 1))) : ticks,
  });
}

/**
 * @param {Pen} pen
 * @param {number[][]} points a height of NaN leaves a gap
 */
function stroke(pen, points) {
  pen.beginPath();
  let isDown = false;
  for (const [x, y] of points) {
    if (Number.isFinite(y)) pen[isDown ? "lineTo" : "moveTo"](x, y);
    isDown = Number.isFinite(y);
  }
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {Span} span
 * @param {{left: number, right: number, bottom: number}} place
 * @param {boolean} countsOn whether positions differ from iterations
 */
function stepAxis(pen, span, { left, right, bottom }, countsOn) {
  const x = axis(span, left, right, { isWhole: true, count: Math.max(2, Math.floor((right - left) / 50)) });
  Object.assign(pen, { fillStyle: themed("ink"), strokeStyle: themed("ink"), textAlign: "center" });
  const every = Math.ceil((x.ticks.length * (pen.measureText(x.label(span[1])).width + 8)) / (right - left));
  for (const tick of x.ticks.filter((_, at) => at % every === 0)) {
    stroke(pen, [
      [x(tick), bottom],
      [x(tick), bottom + 4],
    ]);
    pen.fillText(x.label(tick), x(tick), bottom + 12);
  }
  pen.fillText(countsOn ? "step, counted on where it went back" : "step", (left + right) / 2, bottom + 26);
  return x;
}

/**
 * Draws both axes. What is drawn after that stays between the ends of the steps.
 * @param {Pen} pen
 * @param {{width: number, height: number, span: Span, range: Span, isLog?: boolean, unit?: string, countsOn: boolean}} chart
 */
function frame(pen, { width, height, span, range, isLog, unit = "", countsOn }) {
  const place = { left: 56, right: width - 20, top: 12, bottom: height - 36 };
  const y = axis(range, place.bottom, place.top, { isLog });
  Object.assign(pen, { fillStyle: themed("ink"), strokeStyle: themed("grid"), textAlign: "right" });
  for (const tick of range[0] <= range[1] ? y.ticks : []) {
    stroke(pen, [
      [place.left, y(tick)],
      [place.right, y(tick)],
    ]);
    pen.fillText(y.label(tick) + unit, place.left - 6, y(tick), place.left - 6);
  }
  const x = stepAxis(pen, span, place, countsOn);
  pen.beginPath();
  pen.rect(place.left - 5, 0, place.right - place.left + 10, place.bottom + 6);
  pen.clip();
  return { x, y, ...place };
}

/**
 * Marks where findings begin.
 * @param {Pen} pen
 * @param {Finding[]} findings
 * @param {{x: Axis, top: number, bottom: number}} place
 */
function markFindings(pen, findings, { x, top, bottom }) {
  Object.assign(pen, { strokeStyle: themed("fault"), lineWidth: 1.5 });
  pen.setLineDash([2, 3]);
  for (const { position } of findings)
    stroke(pen, [
      [x(position), top],
      [x(position), bottom],
    ]);
  pen.setLineDash([]);
}

/**
 * @param {Pen} pen
 * @param {string} sign
 * @param {number} x
 * @param {number} y
 */
function drawSign(pen, sign, x, y) {
  Object.assign(pen, { textAlign: "center", font: "bold 13px sans-serif" });
  pen.fillText(sign, x, y);
}
