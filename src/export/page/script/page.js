// Puts the page together, and follows the reader's choices.

/** @param {Finding} finding */
function follow(finding) {
  const worker = data.workers.find((it) => it.number === finding.worker);
  const range = zoom();
  choose({
    finding: keyOf(finding),
    model: worker?.has_tensors ? worker.id : choices.get("model"),
    layer: null,
    pick: data.table.rows.length > 1 && worker ? worker.run : null,
    hide: choices.getAll("hide").filter((it) => it !== worker?.run),
    zoom: range && range[0] <= finding.position && finding.position <= range[1] ? choices.get("zoom") : null,
  });
  ((worker?.has_tensors && mapOf(finding)) || find("#scalars")).scrollIntoView({ block: "start" });
}

/** @param {Element} parent */
function addFindings(parent) {
  if (!data.findings.length) element("p", parent, data.no_findings);
  for (const finding of data.findings) {
    const article = element("article", parent);
    const link = element("a", element("h3", article), { href: "#" });
    element("bdi", link, finding.headline);
    link.onclick = (event) => {
      event.preventDefault();
      follow(finding);
    };
    if (data.workers.length > 1)
      element("bdi", element("p", article, { className: "note", textContent: "in " }), finding.label);
    element("strong", element("p", article, `${finding.summary} `), finding.advice);
    for (const sign of finding.related)
      element("bdi", element("p", article, { className: "note", textContent: "With it: " }), sign);
  }
}

function showToolbar() {
  const range = zoom();
  const isLoading = detailKey() && !currentDetail();
  const thinning = isLoading ? ", loading the detail…" : hasThinnedLines(currentDetail() ?? data) ? ", thinned" : "";
  find("#smoothing").value = find("output").value = String(smoothing());
  find("#reset").disabled = !range;
  find("#zoom").textContent = range ? `steps ${range[0]} to ${range[1]}${thinning}` : "";
}

function render() {
  for (const worker of data.workers) colourOf(worker.run);
  document.title = `${data.title} · statwire`;
  find("#title").textContent = data.title;
  refill(find("#notes"), data.notes, (parent) => {
    for (const note of data.notes) element("p", parent, note);
  });
  refill(find("#findings div"), [data.findings, data.no_findings, data.workers.length > 1], addFindings);
  find("#ranking").hidden = !data.table.rows.length;
  find("#toolbar").hidden = find("#scalars").hidden = !data.workers.length;
  showTable();
  showToolbar();
  showCharts();
  showTensors();
  showSettings();
  if (data.live) fetchDetail();
}

// Typing and sliding make one entry of the history each.
find("#filter").oninput = () => choose({ filter: find("#filter").value }, choices.has("filter"));
find("#smoothing").oninput = () => choose({ smoothing: find("#smoothing").value }, choices.has("smoothing"));
find("#show-all").onclick = () => choose({ hide: null });
find("#hide-all").onclick = () => choose({ hide: [...new Set(data.workers.map((it) => it.run))] });
find("#reset").onclick = () => choose({ zoom: null });
find("#model").onchange = () => choose({ model: find("#model").value });
find("#layer").onchange = () => choose({ layer: find("#layer").value });
darkness.onchange = render;
addEventListener("popstate", () => {
  choices = new URLSearchParams(location.hash.slice(1));
  render();
});
addEventListener("scroll", () => {
  for (const figure of [...figures.values()].flatMap((it) => [...it.values()])) {
    figure.rest(figure.spot && figure.canvas.matches(":hover, :focus-visible") ? figure.cursor : null);
  }
});
render();
if (data.live) poll();
