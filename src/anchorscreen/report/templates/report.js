const data = JSON.parse(byId("data").textContent);
const heldOut = records(data.pairs);
const bins = records(data.predictions.bins);
const targets = new Set(data.scatter.targets.flat());
const PAIR_SETS = { all: () => true, both_perturbed: (row) => targets.has(row.response), no_neighbours: (row) => !row.neighbours };
const GREY = "#9aa4ad", BLUE = "#0072B2", ORANGE = "#E69F00", RED = "#D55E00";

function line(method, x, y) {
  const [color, dashed] = data.looks[method];
  return { name: method, x, y, mode: "lines", line: { color, width: 2, dash: dashed ? "dash" : "solid" } };
}

function interpolate(at, xs, ys) {
  const k = xs.findIndex((x) => x > at);
  if (k < 1) return ys.at(-1);
  return ys[k - 1] + ((ys[k] - ys[k - 1]) * (at - xs[k - 1])) / (xs[k] - xs[k - 1]);
}

function drawCurves(view, summary) {
  const { pairs_called: called, true_low: low, true_high: high } = view.band;
  const falseAt = (counts) => counts.map((count, k) => called[k] - count);
  const band = {
    name: "random order (95%)", mode: "none", fill: "toself", fillcolor: "#e3e3e3", hoverinfo: "skip",
    x: [...falseAt(low), ...falseAt(high).reverse()], y: [...low, ...[...high].reverse()],
  };
  const lines = summary.map(({ method }) => line(method, ...view.curves[method]));
  const edge = Math.min(200, summary[0].n_pairs - summary[0].n_true);
  const tops = [...lines, { x: falseAt(high), y: high }].map(({ x, y }) => interpolate(edge, x, y));
  plot("curves", [band, ...lines], { title: "False positives", range: [0, edge] },
    { title: "True positives", range: [0, 1.05 * Math.max(3, ...tops)] });
}

function drawPrecision(view, summary) {
  const { n_pairs: pairs, n_true: total } = summary[0];
  const traces = summary.map(({ method }) => {
    const [wrong, right] = view.curves[method];
    const called = right.map((count, k) => count + wrong[k]);
    // Precision is not linear along a tie, so it is evaluated on a grid of its own.
    const grid = Array.from({ length: 300 }, (_, k) => Math.round(pairs ** (k / 299)));
    const points = [...new Set(grid)].map((n) => [interpolate(n, called, right), n]).filter(([t]) => t >= 1);
    return line(method, points.map(([t]) => t / total), points.map(([t, n]) => t / n));
  });
  traces.push({ name: "random", x: [1 / total, 1], y: [total / pairs, total / pairs], mode: "lines",
    line: { color: "#cccccc", width: 3 } });
  plot("precision", total ? traces : [], { title: "Recall", type: "log", dtick: 1 },
    { title: "Precision", rangemode: "tozero" });
}

function drawGamma(summary) {
  byId("gamma-section").hidden = !data.gammas.length;
  const traces = data.gammas.map((series) => {
    const rows = series.map(([, name]) => summary.find((row) => row.method === name));
    return {
      name: series.at(-1)[1], x: series.map(([gamma]) => String(gamma)),
      y: rows.map((row) => row.average_precision), mode: "lines+markers",
      error_y: { array: rows.map((row) => row.ap_high - row.average_precision),
        arrayminus: rows.map((row) => row.average_precision - row.ap_low), thickness: 1 },
    };
  });
  if (traces.length) plot("gamma", traces, { title: "γ", type: "category" }, { title: "Average precision", rangemode: "tozero" });
}

function showView() {
  const view = data.views.find((v) => v.truth === byId("truth").value && v.pairs === byId("pair-set").value);
  const summary = records(view.summary);
  byId("answer").textContent = view.verdict;
  drawCurves(view, summary);
  drawPrecision(view, summary);
  drawGamma(summary);
  fillTable(byId("summary"), summary, {
    "Method": (r) => r.method, "Average precision": (r) => r.average_precision,
    "95% from": (r) => r.ap_low, "to": (r) => r.ap_high,
    "True in top 10": (r) => r.tp_top10, "top 100": (r) => r.tp_top100, "top 1000": (r) => r.tp_top1000,
    "AUROC": (r) => r.auroc, "Beats chance": (r) => r.beats_chance, "Beats prior": (r) => r.beats_prior,
  }, null, { heading: "Average precision", sign: -1 });
  showPairs();
}

const packed = atob(data.scatter.values);

function valuesOf(gene) {
  const { genes, low, step, targets } = data.scatter;
  const row = genes.indexOf(gene);
  return targets.map((_, k) => {
    const at = 2 * (row * targets.length + k);
    const level = packed.charCodeAt(at) + 256 * packed.charCodeAt(at + 1);
    return level === 65535 ? null : low[row] + level * step[row];
  });
}

function drawScatter(pair) {
  const { targets, folds } = data.scatter;
  const [x, y] = [valuesOf(pair.cause), valuesOf(pair.response)];
  const trains = (k) => targets[k].length && !folds[k].includes(pair.fold);
  const kinds = [
    ["training mutants", { color: BLUE, size: 4, opacity: 0.5 }, (k) => trains(k) && !targets[k].includes(pair.response)],
    ["controls", { color: GREY, size: 4 }, (k) => !targets[k].length],
    ["response's own knockout", { color: ORANGE, size: 7, symbol: "x" }, (k) => trains(k) && targets[k].includes(pair.response)],
    ["held-out knockout", { color: RED, size: 10, symbol: "diamond" }, (k) => targets[k].length === 1 && targets[k][0] === pair.cause],
  ];
  const traces = kinds.map(([name, marker, belongs]) => {
    const rows = [...targets.keys()].filter(belongs);
    return { name, marker, mode: "markers", x: rows.map((k) => x[k]), y: rows.map((k) => y[k]),
      text: rows.map((k) => literal(targets[k].join("+"))) };
  });
  plot("scatter", traces, { title: `${pair.cause} (cause)` }, { title: `${pair.response} (response)` });
}

function showPairs() {
  const query = byId("search").value.trim().toLowerCase();
  const matches = (row) => [row.cause, row.response].some((name) => name.toLowerCase().includes(query));
  const rows = heldOut.filter((row) => row.method === byId("method").value && matches(row)).filter(PAIR_SETS[byId("pair-set").value]);
  const placed = heldOut[0]?.neighbours !== null;
  fillTable(byId("pairs"), rows, {
    "Rank": (r) => r.rank, "Cause": (r) => r.cause, "Response": (r) => r.response, "Score": (r) => r.score,
    "True": (r) => r[byId("truth").value], ...(placed && { "Neighbours": (r) => r.neighbours }),
  }, drawScatter);
  if (rows.length) byId("pairs").tBodies[0].rows[0].click();
  else Plotly.purge("scatter");
}

// Only the rows asked for are built: there are tens of thousands.
function predictions(wanted) {
  const { rows } = data.predictions;
  return [...rows.cause.keys()].filter(wanted).map((k) => ({
    ...Object.fromEntries(Object.keys(rows).map((key) => [key, rows[key][k]])),
    ...bins[rows.bin[k]], cause: data.genes[rows.cause[k]], response: data.genes[rows.response[k]],
  }));
}

function showGene() {
  const query = byId("gene").value.trim();
  const gene = data.genes.find((name) => name === query) ?? data.genes.find((name) => name.toLowerCase() === query.toLowerCase());
  const perturbed = targets.has(gene);
  const measured = `${gene} was perturbed in this screen, so its effects are not predicted. The folder truth/ lists those measured.`;
  byId("gene-status").textContent = !query ? "" : !gene ? "No gene of this screen has that name." : perturbed ? measured : "";
  const { cause, response, neighbours } = data.predictions.rows;
  const placed = neighbours[0] !== null;
  const columns = {
    "Cause": (r) => r.cause, "Response": (r) => r.response, "Score": (r) => r.score,
    "Direction": (r) => ["down", null, "up"][Math.sign(r.expected_change) + 1], "Change": (r) => r.expected_change,
    "Precision": (r) => r.precision, "95% from": (r) => r.precision_low, "to": (r) => r.precision_high,
    "Direction right": (r) => r.direction_right, ...(placed && { "Neighbours": (r) => r.neighbours }),
  };
  const [done, kind] = data.activates ? ["activated", "activations"] : ["knocked out", "knockouts"];
  byId("effects-title").textContent = gene ? `If ${gene} is ${done}` : "The strongest predictions";
  byId("causes-title").textContent = gene ? `Untried ${kind} that would change ${gene}` : "";
  byId("effects").hidden = byId("effects-title").hidden = perturbed;
  byId("causes").hidden = !gene;
  fillTable(byId("effects"), predictions((k) => (gene ? data.genes[cause[k]] === gene : k < 50)), columns);
  fillTable(byId("causes"), predictions((k) => data.genes[response[k]] === gene), columns);
}

function drawQuality() {
  plot("depth", [{ type: "histogram", x: data.depths, marker: { color: BLUE } }],
    { title: "Change of each target in its own perturbation" }, { title: "Targets" });
  const { scores, shares, control, labels } = data.pca;
  const traces = [["interventional", false, BLUE], ["observational", true, ORANGE]].map(([name, wanted, color]) => {
    const own = (values) => values.filter((_, k) => control[k] === wanted);
    return { name, mode: "markers", marker: { color, size: 5, opacity: 0.6 },
      x: own(scores[0]), y: own(scores[1]), text: own(labels).map(literal) };
  });
  const title = (k) => ({ title: `Component ${k + 1} (${(100 * shares[k]).toFixed(0)}%)` });
  plot("pca", traces, title(0), title(1));
}

byId("method").value = records(data.views[0].summary).sort((a, b) => b.average_precision - a.average_precision)[0].method;
byId("gene-names").append(...data.genes.slice(0, 50000).map((name) => new Option("", name)));
byId("truth").onchange = byId("pair-set").onchange = showView;
byId("method").onchange = byId("search").oninput = showPairs;
byId("gene").oninput = showGene;
showView();
showGene();
document.body.dataset.ready = "true";
// These lie far down the page, and would hold up the rest.
new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && drawQuality(),
  { rootMargin: "1000px" }).observe(byId("depth"));
window.onbeforeprint = drawQuality;
