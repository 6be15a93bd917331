// Draws lines, heat maps and bands on canvases. Text from a run only ever goes into `textContent` or `fillText`.

// Okabe and Ito's colours and the viridis scale suit colour-blind readers. A fault also has a shape of its own.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#000000"];
const DASHES = [[], [6, 3]];
const SCALE = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const FAULT = "#d55e00", INK = "#57606a", GRID = "#e3e6ea";

function element(tag, parent, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function shown(value, digits = 4) {
  if (!Number.isFinite(value) || value === 0) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6 ? String(rounded) : rounded.toExponential().replace("+", "");
}

function extent(values) {
  return values.reduce(([low, high], it) => (Number.isFinite(it) ? [Math.min(low, it), Math.max(high, it)] : [low, high]), [Infinity, -Infinity]);
}

function nearest(items, distance) {
  return items.reduce((best, it) => (distance(it) < distance(best) ? it : best), items[0]);
}

// Maps values to pixels. `ticks` are round values within it.
function axis([low, high], from, to, { isLog = false, isWhole = false, count = 7 } = {}) {
  const forward = isLog ? Math.log10 : (it) => it;
  let [start, end] = low <= high ? [forward(low), forward(high)] : [0, 1];
  if (start === end) [start, end] = [start - (Math.abs(start) / 10 || 1), end + (Math.abs(end) / 10 || 1)];
  const rough = (end / count - start / count), power = 10 ** Math.floor(Math.log10(rough));
  const least = isWhole || (isLog && end - start >= 2) ? 1 : 0;
  const gap = Math.max(least, [1, 2, 5, 10].find((it) => it * power >= rough) * power), first = Math.ceil(start / gap);
  const ticks = Array.from({ length: 2 * count }, (_, at) => (first + at) * gap).filter((it) => it <= end);
  const scale = (value) => from + ((forward(value) / 2 - start / 2) / (end / 2 - start / 2)) * (to - from);
  const digits = Math.min(12, Math.max(3, 2 + Math.ceil(Math.log10(Math.max(Math.abs(start), Math.abs(end)) / gap))));
  const label = (it) => (isWhole ? String(it) : shown(it, isLog ? 3 : digits || 3));
  return Object.assign(scale, { label, ticks: isLog ? ticks.map((it) => Number((10 ** it).toPrecision(2))) : ticks });
}

function pen(context, rank) {
  const isOwn = rank < COLOURS.length * DASHES.length;
  context.strokeStyle = context.fillStyle = isOwn ? COLOURS[rank % COLOURS.length] : "#b5bcc4";
  context.setLineDash(isOwn ? DASHES[Math.floor(rank / COLOURS.length)] : []);
}

function stroke(context, points) {
  context.beginPath();
  points.forEach(([x, y]) => context.lineTo(x, y));
  context.stroke();
}

// `paint` gets the context and the width, and returns a function from a place to what is there.
function figure(parent, title, height, paint) {
  const box = element("figure", parent), caption = element("figcaption", box);
  element("bdi", caption, title);
  const canvas = element("canvas", box), tip = document.getElementById("tip");
  Object.assign(canvas, { role: "img", ariaLabel: title }).style.height = `${height}px`;
  let look = () => null;
  const redraw = () => {
    const width = canvas.clientWidth, context = canvas.getContext("2d");
    if (!width) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    look = paint(context, width);
  };
  canvas.onpointermove = canvas.onpointerdown = (event) => {
    tip.textContent = look(event.offsetX, event.offsetY)?.text ?? "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 12)}px`;
  };
  canvas.onpointerleave = (event) => (tip.hidden ||= event.pointerType === "mouse");
  canvas.onclick = (event) => look(event.offsetX, event.offsetY)?.choose?.();
  new ResizeObserver(redraw).observe(canvas);
  return { box, caption, redraw };
}

function stepAxis(context, span, left, right, bottom, name) {
  const x = axis(span, left, right, { isWhole: true, count: Math.max(2, Math.floor((right - left) / 50)) });
  Object.assign(context, { fillStyle: INK, strokeStyle: INK, textAlign: "center" });
  const every = Math.ceil((x.ticks.length * (context.measureText(x.label(span[1])).width + 8)) / (right - left));
  for (const tick of x.ticks.filter((_, at) => at % every === 0)) {
    stroke(context, [[x(tick), bottom], [x(tick), bottom + 4]]);
    context.fillText(x.label(tick), x(tick), bottom + 12);
  }
  context.fillText(name, (left + right) / 2, bottom + 26);
  return x;
}

function frame(context, width, height, span, range, isLog, stepName) {
  const [left, right, top, bottom] = [56, width - 16, 12, height - 36], y = axis(range, bottom, top, { isLog });
  Object.assign(context, { fillStyle: INK, strokeStyle: GRID, textAlign: "right" });
  for (const tick of y.ticks) {
    stroke(context, [[left, y(tick)], [right, y(tick)]]);
    context.fillText(y.label(tick), left - 6, y(tick), left - 6);
  }
  return { x: stepAxis(context, span, left, right, bottom, stepName), y, top, bottom };
}

function mark(context, x, top, bottom) {
  Object.assign(context, { strokeStyle: FAULT, lineWidth: 1.5 }).setLineDash([4, 3]);
  stroke(context, [[x, top], [x, bottom]]);
  context.setLineDash([]);
}

// A line has a name, a rank, and points of a position, an iteration and a value. `marks` gives positions.
function lineChart(parent, title, lines, marks) {
  const height = 220, all = lines.flatMap((line) => line.points.map((point) => ({ line, point })));
  const values = all.map((it) => it.point[2]), [low, highest] = extent(values), span = extent(all.map((it) => it.point[0]));
  // A run that blows up would flatten all the others, so it leaves the chart at the top.
  const ends = lines.filter((it) => Number.isFinite(it.points.at(-1)[2])).map((it) => it.points[it.points.length >> 1][2]);
  const usual = extent([...lines.map((it) => it.points[0][2]), ...ends])[1];
  const high = lines.length > 1 && usual > 0 && highest > 100 * usual ? 10 * usual : highest;
  const stepName = all.some((it) => it.point[0] !== it.point[1]) ? "step, counted on where it went back" : "step";
  let isLog = low > 0 && high > 100 * low;
  const chart = figure(parent, title, height, (context, width) => {
    const { x, y, top, bottom } = frame(context, width, height, span, [low, high], isLog, stepName);
    const place = ([position, , value]) => [x(position), value <= high && value >= low ? y(value) : top];
    marks().forEach((position) => mark(context, x(position), top, bottom));
    for (const { rank, points } of [...lines].reverse()) {
      const finite = points.filter((it) => Number.isFinite(it[2])).map(place);
      pen(Object.assign(context, { lineWidth: 1.4, lineJoin: "round" }), rank);
      stroke(context, finite);
      if (finite.length < 30) finite.forEach(([x, y]) => context.fillRect(x - 2, y - 2, 4, 4));
      Object.assign(context, { fillStyle: lines.length > 1 ? context.fillStyle : FAULT, textAlign: "center", font: "bold 13px sans-serif" });
      points.filter((it) => it[2] > high && it[2] < Infinity).forEach((it) => context.fillText("↑", ...place(it)));
      points.filter((it) => !Number.isFinite(it[2])).forEach((it) => context.fillText("×", ...place(it)));
    }
    const placed = all.map((it) => ({ ...it, at: place(it.point) }));
    return (atX, atY) => {
      const { line, point } = nearest(placed, ({ at }) => Math.hypot(at[0] - atX, (at[1] - atY) / 3));
      return { text: `${lines.length > 1 ? `${line.name}\n` : ""}step ${point[1]}: ${shown(point[2], high - low < Math.abs(high) / 100 ? 7 : 4)}` };
    };
  });
  if (low > 0 && high > low) {
    const label = element("label", chart.caption), box = element("input", label);
    label.append(" log");
    Object.assign(box, { type: "checkbox", checked: isLog, onchange: () => ((isLog = box.checked), chart.redraw()) });
  }
  return chart;
}

function stepsOf([, , first, last]) {
  return first === last ? `step ${first}` : `steps ${first} to ${last}`;
}

function stepNameOf(columns) {
  return columns.some((it) => it[1] !== it[3]) ? "step, counted on where it went back" : "step";
}

function shade(share) {
  const at = Math.min(Math.max(share || 0, 0), 1) * (SCALE.length - 1), index = Math.min(Math.floor(at), SCALE.length - 2);
  return `rgb(${SCALE[index].map((part, channel) => Math.round(part + (SCALE[index + 1][channel] - part) * (at - index)))})`;
}

function hatching(context) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }), ink = tile.getContext("2d");
  Object.assign(ink, { fillStyle: FAULT, strokeStyle: "#fff" }).fillRect(0, 0, 6, 6);
  stroke(ink, [[0, 6], [6, 0]]);
  return context.createPattern(tile, "repeat");
}

function shortened(context, text, width) {
  if (context.measureText(text).width <= width) return text;
  let rest = [...text].slice(-60);
  while (rest.length > 1 && context.measureText(`…${rest.join("")}`).width > width) rest = rest.slice(1);
  return `…${rest.join("")}`;
}

// A row has a name and a cell for each column. A cell below 0 is absent, and an infinite one is not finite.
function heatMap(parent, { title, isShare }, columns, rows, { isChosen, choose, marks }) {
  const top = 34, bottom = top + Math.min(rows.length * 16, 480), pitch = (bottom - top) / rows.length;
  const range = isShare ? [0, 1] : extent(rows.flatMap((row) => row.cells.filter((it) => it > 0)));
  const told = (cell) => (cell === Infinity ? "NaN or infinite" : !(cell >= 0) ? "not measured" : isShare ? `${shown(100 * cell, 3)}%` : shown(cell));
  const last = columns.at(-1), edges = [...columns.map((it) => it[0]), last[1] + Math.max(1, last[0] - (columns.at(-2)?.[1] ?? last[0]))];
  return figure(parent, title, bottom + 36, (context, width) => {
    const longest = rows.reduce((most, row) => Math.max(most, context.measureText(row.name).width), 0);
    const left = Math.min(width * 0.36, longest + 20), right = width - 16, spoilt = hatching(context);
    const x = stepAxis(context, [edges[0], edges.at(-1)], left, right, bottom, stepNameOf(columns));
    const keyEnd = right - 46, key = axis(range, left, keyEnd, { isLog: !isShare, count: width < 420 ? 3 : 4 });
    key.ticks.forEach((tick) => context.fillText(isShare ? told(tick) : key.label(tick), key(tick), 22));
    context.fillText("NaN", right - 12, 22);
    for (let at = left; at < keyEnd; at++) Object.assign(context, { fillStyle: shade((at - left) / (keyEnd - left)) }).fillRect(at, 6, 2, 8);
    Object.assign(context, { fillStyle: spoilt }).fillRect(right - 24, 6, 24, 8);
    // Rows that are thinner than a pixel share one, which shows the highest.
    const group = Math.ceil(1 / pitch);
    for (let first = 0; first < rows.length; first += group) {
      const [from, to] = [first, Math.min(first + group, rows.length)].map((row) => Math.round(top + row * pitch));
      columns.forEach((_, column) => {
        const cell = Math.max(...rows.slice(first, first + group).map((row) => row.cells[column] ?? -1));
        const [start, end] = [edges[column], edges[column + 1]].map((it) => Math.round(x(it)));
        context.fillStyle = cell < 0 ? "#f1f3f5" : cell === Infinity ? spoilt : shade((key(cell) - left) / (keyEnd - left));
        context.fillRect(start, from, Math.max(1, end - start), Math.max(1, to - from));
      });
    }
    const every = Math.ceil(13 / pitch);
    rows.forEach((row, index) => {
      const middle = top + (index + 0.5) * pitch;
      Object.assign(context, { fillStyle: INK, textAlign: "right" });
      if (index % every === 0) context.fillText(shortened(context, row.name, left - 12), left - 10, middle);
      if (isChosen(row)) Object.assign(context, { fillStyle: "#000" }).fillRect(left - 6, middle - Math.max(pitch, 3) / 2, 4, Math.max(pitch, 3));
    });
    marks().forEach((position) => mark(context, x(position), top - 4, bottom + 4));
    return (atX, atY) => {
      const row = rows[Math.floor((atY - top) / pitch)], column = Math.max(0, columns.findLastIndex((it) => x(it[0]) <= atX));
      return row && { text: `${row.name}\n${stepsOf(columns[column])}: ${told(row.cells[column])}`, choose: () => choose(row) };
    };
  });
}

// `figures` has seven for each column: the least value, five quantiles and the greatest.
function bandChart(parent, title, columns, figures, marks) {
  const height = 200, names = ["min", "5%", "25%", "median", "75%", "95%", "max"];
  const samples = columns.map((column, at) => ({ column, figures: figures.slice(7 * at, 7 * at + 7) })).filter((it) => Number.isFinite(it.figures[0]));
  if (!samples.length) return null;
  return figure(parent, title, height, (context, width) => {
    const span = [columns[0][0], columns.at(-1)[1]];
    const { x, y, top, bottom } = frame(context, width, height, span, extent(figures), false, stepNameOf(columns));
    const edge = (index) => {
      const points = samples.filter((it) => Number.isFinite(it.figures[index])).map((it) => [x(it.column[0]), y(it.figures[index])]);
      return points.length === 1 ? [-4, 4].map((aside) => [points[0][0] + aside, points[0][1]]) : points;
    };
    Object.assign(context, { fillStyle: `${COLOURS[0]}38`, strokeStyle: COLOURS[0], lineWidth: 1.5 });
    for (const index of [0, 1, 2]) {
      context.beginPath();
      [...edge(index), ...edge(6 - index).reverse()].forEach((point) => context.lineTo(...point));
      context.fill();
    }
    stroke(context, edge(3));
    marks().forEach((position) => mark(context, x(position), top, bottom));
    return (atX) => {
      const { column, figures } = nearest(samples, (it) => Math.abs(x(it.column[0]) - atX));
      const lines = figures.flatMap((it, index) => (Number.isFinite(it) ? [`${names[index]} ${shown(it, 3)}`] : []));
      return { text: [stepsOf(column), ...lines.reverse()].join("\n") };
    };
  });
}
