// The reader's choices. They live in the URL, and the page is drawn from them alone.

let choices = new URLSearchParams(location.hash.slice(1));

/**
 * @param {Record<string, string | string[] | null>} changes `null` or nothing removes a choice
 * @param {boolean} isMinor whether it replaces the last entry of the history, as each key of a word does
 */
function choose(changes, isMinor = false) {
  for (const [key, value] of Object.entries(changes)) {
    choices.delete(key);
    for (const it of [value || []].flat()) choices.append(key, it);
  }
  try {
    history[isMinor ? "replaceState" : "pushState"](null, "", `#${choices}`);
  } catch {
    // A notebook's frame has no URL of its own.
  }
  render();
}

/**
 * Adds a value to a list of choices, or takes it out.
 * @param {string} key
 * @param {string} value
 */
function toggle(key, value) {
  const all = choices.getAll(key);
  choose({ [key]: all.includes(value) ? all.filter((it) => it !== value) : [...all, value] });
}

/** @returns {Span | null} */
function zoom() {
  const [from, to] = (choices.get("zoom") ?? "").split("_").map(Number);
  return Number.isSafeInteger(from) && Number.isSafeInteger(to) && from < to ? [from, to] : null;
}

/** @param {number[]} ends */
function zoomTo(ends) {
  const [from, to] = extent(ends).map(Math.round);
  choose({ zoom: `${from}_${Math.max(to, from + 1)}` });
}

function smoothing() {
  return Math.min(0.99, Math.max(0, Number(choices.get("smoothing")) || 0));
}

/** The runs that have each word of the filter in their name, id, status or settings. */
function filteredRows() {
  const words = (choices.get("filter") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return data.table.rows.filter((row) => {
    if (!words.length) return true;
    const names = `${row.label}\n${row.cells[0]?.[0]}`.toLowerCase();
    const cells = row.cells.map((cell, index) => [data.table.columns[index], cell?.[0]]);
    const pairs = [...row.settings, ...cells].map((pair) => pair.join("=").toLowerCase());
    const hasId = (/** @type {string} */ word) => word.length >= 8 && row.id.startsWith(word);
    return words.every((word) => names.includes(word) || hasId(word) || pairs.includes(word));
  });
}

function visibleWorkers() {
  const hidden = new Set(choices.getAll("hide"));
  const runs = new Set(filteredRows().map((row) => row.id));
  return data.workers.filter((worker) => runs.has(worker.run) && !hidden.has(worker.run));
}

/** @param {Finding} finding */
function keyOf(finding) {
  return `${finding.kind} ${finding.position} ${data.workers.find((it) => it.number === finding.worker)?.id}`;
}

/** The finding that was followed. The first of a single run needs no click. */
function followed() {
  const chosen = data.findings.find((it) => keyOf(it) === choices.get("finding"));
  return chosen ?? (data.table.rows.length === 1 ? data.findings[0] : undefined);
}

/** The worker whose tensors are shown. */
function modelWorker() {
  const all = data.workers.filter((it) => it.has_tensors);
  const chosen = all.find((it) => it.id === choices.get("model"));
  return chosen ?? all.find((it) => it.number === followed()?.worker) ?? all[0];
}
