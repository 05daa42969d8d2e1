// Did the screen work?

const targets = records(part("targets"));
// The colours of Okabe and Ito, which suit colour-blind readers.
const BATCH_COLOURS = [BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", RED, "#F0E442", "#000000"];
const OWN_GENE = {
  "Samples": "samples", "Own change": "own_change", "mRNA left": "own_ratio", "Worked": "worked",
};

function drawKnockdown() {
  const known = targets.filter((row) => row.own_change !== null).sort((a, b) => a.own_change - b.own_change);
  const named = known.length <= 25;
  const layer = (name, color, worked) => {
    const rows = [...known.entries()].filter(([, row]) => row.worked === worked);
    return points(name, color, {
      x: rows.map(([k]) => k + !named), y: rows.map(([, row]) => row.own_change),
      tip: rows.map(([, row]) => `${row.perturbation}: ${text(row.own_change)}`),
    }, { size: named ? 9 : 5, marker: worked ? "circle" : "diamond" });
  };
  plot("knockdown", known.length ? {
    title: "How far each target's own gene moved",
    x: named ? { names: known.map((row) => row.perturbation), upright: true } : { label: "Targets, in order", counts: true },
    y: { label: "Own change" },
    layers: [
      { glyph: "line", data: { x: [-0.5, known.length], y: [0, 0] }, style: { color: GREY } },
      layer("worked", BLUE, true), layer("failed", RED, false),
    ],
  } : null);
}

panel(["colour"], (colour) => {
  const { scores, percents, control, labels, batches } = part("pca");
  const layer = (name, color, belongs, style) => {
    const own = (values) => values.filter((_, k) => belongs(k));
    const tips = labels.map((label, k) => (batches[k] ? `${label}, batch ${batches[k]}` : label));
    return points(name, color, { x: own(scores[0]), y: own(scores[1]), tip: own(tips) }, { size: 5, ...style });
  };
  const names = [...new Set(batches)].sort(), few = names.length <= BATCH_COLOURS.length;
  // Many batches share the colours, and then have no legend: a point's tip names its own.
  const byBatch = BATCH_COLOURS.map((color, n) =>
    layer(few ? names[n] : null, color, (k) => names.indexOf(batches[k]) % BATCH_COLOURS.length === n, { alpha: 0.7 }));
  const axis = (k) => ({ label: `Component ${k + 1} (${percents[k]}% of the variance)` });
  plot("pca", {
    title: `The ${about.samples} on their first two principal components${colour === "batch" ? ", by batch" : ""}`,
    x: axis(0), y: axis(1),
    layers: colour === "batch" ? byBatch : [
      layer("perturbed", GREY, (k) => !control[k], { alpha: 0.6 }),
      layer("controls", BLUE, (k) => control[k], { fill_alpha: 0 }),
    ],
  });
});

function showChecks() {
  const doubtful = targets.filter((row) => row.worked === false || !row.judged);
  const guides = records(part("guides")).sort((a, b) => (b.agrees === false) - (a.agrees === false));
  const tables = [
    ["doubtful", doubtful, { "Target": "perturbation", ...OWN_GENE, "Enough samples": "judged", "Responses": "responses" }, opensGene("perturbation")],
    ["guides", guides, { "Guide": "guide", "Target": "perturbation", "Agrees": "agrees", ...OWN_GENE, "Responses": "responses" }],
    ["batches", records(part("batches")), { "Batch": "batch", "Controls": "controls", "Perturbed samples": "perturbed", "Perturbations": "perturbations" }],
    ["negative-controls", records(part("negative_controls")).sort((a, b) => b.responses - a.responses), { "Control": "control", "Samples": "samples", "False responses": "responses" }],
  ];
  for (const [id, rows, columns, options] of tables) if (byId(id)) new Table(id, columns, options).show(rows);
}

drawKnockdown();
showChecks();
