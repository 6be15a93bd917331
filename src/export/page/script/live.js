// Keeping up with `statwire serve`. A page that is a file fetches nothing.

const POLL_MS = 500;
/** A zoomed heat map that new steps fall into is fetched again, after this many times as long as that took. */
const DETAIL_PAUSE = 20;

/** @type {{key: string, version: number, plots: Plots | null, fetching: AbortController, freshUntil: number} | null} */
let detail = null;
/** @type {number | undefined} The worker whose tensors were last asked for. */
let askedModel;

/** @param {Plots} plots */
function hasThinnedLines(plots) {
  return plots.charts.some((chart) => chart.lines.some((it) => it.means));
}

/** What the detail depends on. It is empty if the page has every value of the zoom already. */
function detailKey() {
  const isCoarse = (/** @type {Model} */ it) => it.coarse.some((column) => column[0] !== column[1]);
  const isThinned = hasThinnedLines(data) || data.models.some(isCoarse);
  const range = zoom();
  return data.live && range && isThinned
    ? `from=${range[0]}&to=${range[1]}&model=${modelWorker()?.number}&generation=${data.live[1]}&workers=${data.workers.length}`
    : "";
}

function currentDetail() {
  return detail?.key === detailKey() ? detail.plots : null;
}

async function fetchDetail() {
  const key = detailKey();
  const [version] = data.live ?? [0];
  const reached = extent(
    (detail?.plots?.charts ?? []).flatMap((it) => it.lines.map((line) => parse(line).points.at(-1)?.[0] ?? 0)),
  );
  const isComplete = detail?.version === version || reached[0] >= (zoom()?.[1] ?? 0);
  if (detail?.key === key && (isComplete || performance.now() < detail.freshUntil)) return;
  detail?.fetching.abort();
  const own = { key, version, plots: currentDetail(), fetching: new AbortController(), freshUntil: Infinity };
  detail = key ? own : null;
  if (!key) return;
  const start = performance.now();
  try {
    own.plots = await (await fetch(`detail?${key}`, { signal: own.fetching.signal })).json();
  } catch {
    own.version = 0;
  }
  own.freshUntil = performance.now() + Math.max(2000, DETAIL_PAUSE * (performance.now() - start));
  if (detail === own) render();
}

async function poll() {
  const model = modelWorker()?.number;
  const known = model === askedModel ? data.live?.[0] : "";
  let status = "live";
  try {
    const response = document.hidden ? null : await fetch(`data?known=${known}&model=${model}`);
    if (response && response.status !== 204) {
      data = await response.json();
      askedModel = model;
      render();
    }
    fetchDetail();
  } catch {
    status = "not live: the server does not answer";
  }
  if (find("#connection").textContent !== status) find("#connection").textContent = status;
  const lacksModel = status === "live" && !document.hidden && modelWorker()?.number !== askedModel;
  setTimeout(poll, lacksModel ? 0 : POLL_MS);
}
