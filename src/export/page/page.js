// Builds the page from its data, and follows the reader's choices.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const MAPS = [
  { title: "Gradient size (mean magnitude)", table: "parameters", cell: 0, what: ["gradients"] },
  { title: "Update ratio (update over value)", table: "parameters", cell: 1, what: ["updates", "parameters"] },
  { title: "Activation size (mean magnitude)", table: "layers", cell: 0, what: ["activations"] },
  { title: "Zeros (share of the activations)", table: "layers", cell: 1, what: ["dead_layer"], isShare: true },
];
const MOST_SPREADS = 24;

function floats(base64) {
  const bytes = new DataView(Uint8Array.from(atob(base64), (it) => it.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 4 }, (_, at) => bytes.getFloat32(4 * at, true));
}

// The model and the layer that are shown, and the finding that was followed.
let model, layer, followed, maps = [];
const placesOf = (worker) => data.places.filter((it) => it.worker === worker).map((it) => it.position);

const charts = data.charts.map(({ title, lines }) => {
  const parse = (text) => text.split(",").map((point) => point.replace("inf", "Infinity").split(" ").map(Number));
  const marks = () => (followed ? [followed.position] : data.workers.length === 1 ? placesOf(0) : []);
  const drawn = lines.map(([worker, points]) => ({ ...data.workers[worker], points: parse(points) }));
  return lineChart(document.querySelector("#scalars .charts"), title, drawn, marks);
});

for (const key of document.querySelectorAll(".key")) {
  const rank = Number(key.dataset.rank);
  if (!data.workers.some((it) => it.rank === rank)) continue;
  const context = Object.assign(key.getContext("2d"), { lineWidth: 3 });
  context.scale(2, 2);
  pen(context, rank);
  stroke(context, [[0, 4], [24, 4]]);
}

function showModel(index) {
  model = data.models[(byId("model").selectedIndex = index)];
  byId("maps").replaceChildren();
  const actions = {
    isChosen: (row) => row.layer === layer,
    choose: (row) => (showLayer(row.layer), byId("spreads").scrollIntoView({ behavior: "smooth", block: "nearest" })),
    marks: () => placesOf(model.worker),
  };
  maps = MAPS.flatMap((map) => {
    const rows = model[map.table].map((row) => ({ ...row, cells: floats(row.cells).filter((_, at) => at % 2 === map.cell) }));
    const hasCells = rows.some((row) => row.cells.some((it) => it >= 0));
    return hasCells ? [{ ...map, ...heatMap(byId("maps"), map, model.fine, rows, actions) }] : [];
  });
  const names = [...new Set([...model.layers, ...model.parameters].map((row) => row.layer))];
  byId("layer").replaceChildren();
  names.forEach((name) => (element("option", byId("layer"), name).value = name));
  showLayer(names.includes(layer) ? layer : names[0]);
}

function showLayer(name) {
  layer = byId("layer").value = name;
  byId("spreads").replaceChildren();
  const spreads = (table, roles) =>
    model[table].filter((row) => row.layer === name).flatMap((row) => roles.map((role, at) => [`${row.name}: ${role}`, row.spreads[at]]));
  const all = [...spreads("parameters", ["values", "gradients", "updates"]), ...spreads("layers", ["activations"])];
  for (const [title, figures] of all.slice(-MOST_SPREADS)) {
    bandChart(byId("spreads"), title, model.coarse, floats(figures), () => placesOf(model.worker));
  }
  if (!byId("spreads").children.length) element("p", byId("spreads"), "No distribution of it was recorded.");
  maps.forEach((map) => map.redraw());
}

// Returns where the finding shows.
function follow(place) {
  followed = place;
  charts.forEach((chart) => chart.redraw());
  const index = data.models.findIndex((it) => it.worker === place.worker);
  if (index >= 0) showModel(index);
  const row = index >= 0 && model[place.what === "activations" ? "layers" : "parameters"].find((it) => it.name === place.name);
  if (!row) return byId("scalars");
  showLayer(row.layer);
  return (maps.find((it) => it.what.includes(place.kind)) ?? maps.find((it) => it.what.includes(place.what)))?.box ?? byId("layers");
}

if (data.models.length) {
  byId("layers").hidden = false;
  data.models.forEach((it) => element("option", byId("model"), data.workers[it.worker].name));
  byId("model").closest("p").hidden = data.workers.length === 1;
  byId("model").onchange = (event) => showModel(event.target.selectedIndex);
  byId("layer").onchange = (event) => showLayer(event.target.value);
  showModel(0);
  if (data.workers.length === 1 && data.places.length) follow(data.places[0]);
  followed = null;
}

for (const link of document.querySelectorAll("[data-place]")) {
  link.onclick = (event) => {
    // Within a notebook's frame, the link itself would lead to the notebook.
    event.preventDefault();
    follow(data.places[link.dataset.place]).scrollIntoView({ block: "start" });
  };
}
addEventListener("scroll", () => (byId("tip").hidden = true));
