// Can untried perturbations be predicted?

const VIEW = ["truth", "set"];
const viewOf = (truth, set) => part("views").find((view) => view.truth === truth && view.pairs === set);
const scopeOf = (view) => `true by ${about.rules[view.truth]}; ${about.sets[view.pairs]}`;
const PRECISION_POINTS = 200;

// Where a method scored fewer pairs than the top holds, the rest of the top is a random draw.
const trueInTop = (top) => ({
  by: `tp_top${top}`,
  show: (row) => (!row.scored ? "–" : text(row[`tp_top${top}`]) + (row.scored < Math.min(top, row.n_pairs) ? " *" : "")),
});

const summaryTable = new Table("summary", {
  "Method": "method", "Average precision": withInterval("average_precision", "ap_low", "ap_high"),
  "Shuffled causes": "ap_shuffled", "p": "p_shuffled", "Beats chance": "beats_chance", "Beats prior": "beats_prior",
  "True in top\u00a010": trueInTop(10), "in top\u00a0100": trueInTop(100), "in top\u00a01,000": trueInTop(1000),
});
const measuresTable = new Table("measures", {
  "Method": "method", "AUROC": "auroc", "AUROC by response": "auroc_by_response", "R² over the mean": "r2_over_mean",
  "Centred correlation": "centred_correlation", "Discrimination": "discrimination",
});
const benchTable = byId("causalbench") && new Table("causalbench", {
  "Method": "method", "Top": "top", "Pairs": "n_pairs", "Mann-Whitney hits": "mann_whitney_hits", "Mean Wasserstein distance": "mean_wasserstein",
});

function methodLine(method, x, y) {
  const [color, dashed] = about.looks[method];
  return line(method, color, x, y, dashed ? { line_dash: "dashed" } : {});
}

function interpolate(at, xs, ys) {
  const k = xs.findIndex((x) => x > at);
  return k < 1 ? ys.at(-1) : ys[k - 1] + ((ys[k] - ys[k - 1]) * (at - xs[k - 1])) / (xs[k] - xs[k - 1]);
}

function drawAgainstShuffles(view, summary) {
  const rows = [...summary].reverse(), places = [...rows.keys()];
  const marks = (name, color, key, belongs, style) => {
    const y = places.filter((k) => belongs(rows[k]));
    const tip = y.map((k) => `${rows[k].method}: ${text(rows[k][key])}`);
    return points(name, color, { x: y.map((k) => rows[k][key]), y, tip }, { size: 10, ...style });
  };
  const ends = { x0: rows.map((row) => row.ap_low ?? NaN), x1: rows.map((row) => row.ap_high ?? NaN), y0: places, y1: places };
  plot("shuffles", summary[0].n_true ? {
    title: "Each method against its shuffled causes", scope: scopeOf(view), height: 26 * rows.length + 70,
    x: { label: "Average precision", fromZero: true }, y: { names: rows.map((row) => row.method) },
    layers: [
      { name: "95% interval", glyph: "segment", data: ends, style: { color: GREY, line_width: 2 } },
      marks("beats chance", BLUE, "average_precision", (row) => row.beats_chance),
      marks("does not beat chance", INK, "average_precision", (row) => !row.beats_chance, { fill_alpha: 0 }),
      marks("with shuffled causes", RED, "ap_shuffled", () => true, { marker: "diamond" }),
    ],
  } : null);
}

function drawCurves(view, { n_pairs: pairs, n_true: total }, methods, reach) {
  const { pairs_called: called, true_low: low, true_high: high } = view.band;
  const falseAt = (counts) => counts.map((count, k) => called[k] - count);
  const outline = { x: [...falseAt(low), ...falseAt(high).reverse()], y: [...low, ...[...high].reverse()] };
  const edge = Math.max(Math.min(Number(reach), pairs - total), 1);
  const tops = [...methods.map((method) => view.curves[method]), [falseAt(high), high]].map(([x, y]) => interpolate(edge, x, y));
  const top = 1.05 * Math.max(3, ...tops);
  plot("curves", {
    title: "True against false positives", scope: scopeOf(view), sharedLegend: true,
    x: { label: "False positives", range: [-edge / 100, edge], counts: true },
    y: { label: "True positives", range: [-top / 100, top], counts: true },
    layers: [
      { name: "random order (95%)", glyph: "patch", data: outline, style: { color: PALE } },
      ...methods.map((method) => methodLine(method, ...view.curves[method])),
    ],
  });
}

function drawPrecision(view, { n_pairs: pairs, n_true: total }, methods) {
  // Precision is not linear along a tie, so it is evaluated on a grid of its own.
  const grid = new Set(Array.from({ length: PRECISION_POINTS + 1 }, (_, k) => Math.round(pairs ** (k / PRECISION_POINTS))));
  const lines = methods.map((method) => {
    const [wrong, right] = view.curves[method], called = right.map((count, k) => count + wrong[k]);
    const found = [...grid].map((n) => [interpolate(n, called, right), n]).filter(([t]) => t >= 1);
    return methodLine(method, found.map(([t]) => t / total), found.map(([t, n]) => t / n));
  });
  plot("precision", {
    title: "Precision against recall", scope: scopeOf(view), sharedLegend: true,
    x: { label: "Recall (logarithmic)", log: true, range: [0.9 / total, 1] }, y: { label: "Precision", fromZero: true },
    layers: [line("random order", PALE, [0.9 / total, 1], [total / pairs, total / pairs], { line_width: 4 }), ...lines],
  });
}

function drawGamma(view, summary) {
  const rowOf = (method) => summary.find((row) => row.method === method);
  const names = [...new Set(view.gammas.flatMap(({ gammas }) => Object.values(gammas)))].sort((a, b) => a - b);
  const layers = view.gammas.flatMap(({ gammas }) => {
    const rows = Object.keys(gammas).map(rowOf), x = Object.values(gammas).map((gamma) => names.indexOf(gamma));
    const [color] = about.looks[rows.at(-1).method], values = (key) => rows.map((row) => row[key] ?? NaN);
    const y = values("average_precision"), tip = rows.map((row) => `${row.method}: ${text(row.average_precision)}`);
    return [
      { glyph: "segment", data: { x0: x, x1: x, y0: values("ap_low"), y1: values("ap_high") }, style: { color } },
      { glyph: "line", data: { x, y }, style: { color } },
      points(Object.keys(gammas).join(", "), color, { x, y, tip }, { size: 9 }),
    ];
  });
  byId("best-gamma").textContent = view.gammas.map(({ gammas, best }) =>
    `The best γ is ${gammas[best]} (${best}), with an average precision of ${text(rowOf(best).average_precision)}.`).join(" ");
  plot("gamma", {
    title: "Average precision against γ, with its 95% interval", scope: scopeOf(view), height: 260,
    x: { label: "γ", names }, y: { label: "Average precision", fromZero: true }, layers,
  });
}

function unscoredNote(summary) {
  const none = summary.filter((row) => !row.scored).map((row) => row.method);
  const few = summary.filter((row) => row.scored && row.scored < Math.min(1000, row.n_pairs));
  return [
    none.length && `No pair here was scored by ${none.join(", ")}: the curve and the figures are those of a random order.`,
    few.length && `* The method scored fewer pairs than that (${few.map((row) => `${row.method} ${row.scored}`).join(", ")}). `
      + "The top is filled up with unscored pairs at random, and the count is the one to expect.",
  ].filter(Boolean).join(" ");
}

panel(VIEW, (truth, set) => {
  const view = viewOf(truth, set), summary = records(view.summary);
  byId("answer").textContent = view.verdict;
  for (const meaning of document.querySelectorAll("[data-truth], [data-set]")) {
    meaning.hidden = meaning.dataset.truth !== truth && meaning.dataset.set !== set;
  }
  for (const suffix of ["pdf", "png"]) byId(`figure-${suffix}`).href = `./${view.figure.split("/").map(encodeURIComponent).join("/")}.${suffix}`;
  summaryTable.show(summary);
  measuresTable.show(summary);
  byId("unscored").textContent = unscoredNote(summary);
  benchTable?.show(records(part("causalbench"), { pairs: set }));
  byId("with-true-pairs").hidden = !summary[0].n_true;
  drawAgainstShuffles(view, summary);
  if (byId("gamma") && summary[0].n_true) drawGamma(view, summary);
});

const methodBoxes = Object.keys(about.looks).map((method) => element("input", {
  type: "checkbox", value: method,
  onchange: () => choose({ hide: methodBoxes.filter((box) => !box.checked).map((box) => box.value).join(" ") || null }),
}));
byId("shown-methods").append(
  ...methodBoxes.map((box) => element("label", {}, box, swatch(methodLine(box.value, [], [])), box.value)),
  element("span", {}, swatch({ glyph: "patch", style: { color: PALE } }), "random order"));

panel([...VIEW, "hide", "reach"], (truth, set, hide, reach) => {
  const view = viewOf(truth, set), [sizes] = records(view.summary);
  for (const box of methodBoxes) box.checked = !hide.split(" ").includes(box.value);
  const methods = methodBoxes.filter((box) => box.checked).map((box) => box.value);
  if (!sizes.n_true) return;
  drawCurves(view, sizes, methods, reach);
  drawPrecision(view, sizes, methods);
});

if (byId("sources")) {
  new Table("sources", { "Source": "source", "Kind": "kind", "Weight": "weight", "Targets covered": "targets", "Genes covered": "genes" })
    .show(records(part("knowledge")).sort((a, b) => b.weight - a.weight));
}
if (byId("published")) {
  new Table("published", { "Figure": "figure", "Method": "method", "Published": "published", "This run": "this_run" }).show(records(part("published")));
}
