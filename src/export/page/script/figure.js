// A chart's canvas, with its tooltip, its zoom and its keys.

const LEAST_DRAG = 6;

class Figure {
  /** @param {Element} parent */
  constructor(parent) {
    this.box = element("figure", parent);
    this.caption = element("figcaption", this.box);
    this.title = element("bdi", this.caption);
    const area = element("div", this.box);
    this.canvas = element("canvas", area, { tabIndex: 0, role: "application" });
    this.marker = element("div", area, { className: "marker", hidden: true });
    this.selection = element("div", area, { className: "selection", hidden: true });
    /** @type {Painter | null} */
    this.painter = null;
    /** @type {Painted | null} */
    this.painted = null;
    /** @type {Spot | null} */
    this.spot = null;
    this.cursor = [0, 0];
    /** @type {number | null} */
    this.dragStart = null;
    this.listen();
    this.width = 0;
    new ResizeObserver(() => this.width !== this.canvas.clientWidth && this.paint()).observe(this.canvas);
  }

  /**
   * @param {string} title
   * @param {number} height
   * @param {Painter} painter
   */
  show(title, height, painter) {
    this.title.textContent = title;
    this.canvas.ariaLabel = `${title}. The arrow keys read its values.`;
    this.canvas.style.height = `${height}px`;
    this.painter = painter;
    this.paint();
  }

  paint() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const pen = this.canvas.getContext("2d");
    if (!width || !pen || !this.painter) return;
    this.width = width;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle", lineJoin: "bevel" });
    this.painted = this.painter(pen, width, height);
    if (this.spot) this.rest(this.painted.find(this.spot.x, this.spot.y));
  }

  /** @param {number[] | null | undefined} cursor a row and an index, or nothing to hide the tooltip */
  rest(cursor) {
    const tip = find("#tip");
    if (!cursor && !this.spot) return;
    this.cursor = cursor ?? this.cursor;
    this.spot = cursor && this.painted ? this.painted.spot(cursor[0], cursor[1]) : null;
    tip.hidden = this.marker.hidden = !this.spot;
    if (!this.spot) return;
    const { x, y, text } = this.spot;
    const { left, top } = this.canvas.getBoundingClientRect();
    Object.assign(this.marker.style, { left: `${x}px`, top: `${y}px` });
    tip.textContent = text;
    const fitsRight = left + x + 32 + tip.offsetWidth < innerWidth;
    tip.style.left = `${Math.max(4, fitsRight ? left + x + 12 : left + x - 12 - tip.offsetWidth)}px`;
    tip.style.top = `${Math.max(4, top + y - tip.offsetHeight - 12)}px`;
  }

  listen() {
    const { canvas } = this;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.dragStart = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
      this.move(event);
    };
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = (event) => this.release(event.offsetX);
    canvas.onpointercancel = () => this.release(null);
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && this.rest(null);
    canvas.ondblclick = () => zoom() && choose({ zoom: null });
    canvas.onblur = () => this.rest(null);
    canvas.onkeydown = (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event)) event.preventDefault();
    };
  }

  /** @param {PointerEvent} event */
  move({ offsetX, offsetY }) {
    const start = this.dragStart ?? offsetX;
    const width = Math.abs(offsetX - start);
    this.selection.hidden = width < LEAST_DRAG;
    Object.assign(this.selection.style, { left: `${Math.min(start, offsetX)}px`, width: `${width}px` });
    this.rest(this.painted?.find(offsetX, offsetY));
  }

  /** @param {number | null} end */
  release(end) {
    const start = this.dragStart;
    this.dragStart = null;
    this.selection.hidden = true;
    if (start === null || end === null || !this.painted) return;
    if (Math.abs(end - start) >= LEAST_DRAG) zoomTo([start, end].map(this.painted.x.inverse));
    else this.spot?.choose?.();
  }

  /**
   * Returns whether the key is one of its own.
   * @param {KeyboardEvent} event
   */
  press({ key, shiftKey }) {
    const { painted, spot } = this;
    if (!painted) return false;
    const [from, to] = painted.span;
    const centre = spot ? painted.x.inverse(spot.x) : (from + to) / 2;
    const scale = (/** @type {number} */ by) => zoomTo([from, to].map((it) => centre + (it - centre) * by));
    const stride = shiftKey ? 10 : 1;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.step(0, -stride),
      ArrowRight: () => this.step(0, stride),
      ArrowUp: () => this.step(-stride, 0),
      ArrowDown: () => this.step(stride, 0),
      Home: () => this.step(0, -Infinity),
      End: () => this.step(0, Infinity),
      Enter: () => spot?.choose?.(),
      Escape: () => choose({ zoom: null }),
      "+": () => scale(0.5),
      "-": () => scale(2),
    };
    actions[key]?.();
    return key in actions;
  }

  /**
   * The first key shows where the cursor is.
   * @param {number} down
   * @param {number} right
   */
  step(down, right) {
    const { painted, spot } = this;
    if (!painted?.rows) return;
    const within = (/** @type {number} */ value, /** @type {number} */ count) =>
      Math.max(0, Math.min(value, count - 1));
    const row = within(this.cursor[0] + (spot ? down : 0), painted.rows);
    const count = painted.length(row);
    const beside = spot && down && nearest(count, (at) => Math.abs(painted.spot(row, at).x - spot.x));
    const moved = this.cursor[1] + (spot || !Number.isFinite(right) ? right : 0);
    this.rest([row, within(spot && down ? Number(beside) : moved, count)]);
  }
}

/** @type {Map<Element, Map<string, Figure>>} */
const figures = new Map();

/**
 * Makes these the figures of `parent`. One that is there already stays, with its focus and its drag.
 * @param {Element} parent
 * @param {string[]} keys
 */
function arrange(parent, keys) {
  const before = figures.get(parent) ?? new Map();
  const now = new Map(keys.map((key) => [key, before.get(key) ?? new Figure(parent)]));
  for (const [key, figure] of before) {
    if (now.has(key)) continue;
    figure.rest(null);
    figure.box.remove();
  }
  /** @type {Figure[]} */
  const all = [...now.values()];
  all.forEach((figure, index) => {
    if (parent.children[index] !== figure.box) parent.insertBefore(figure.box, parent.children[index]);
  });
  figures.set(parent, now);
  return all;
}
