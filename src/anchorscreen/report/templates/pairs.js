// The leading held-out pairs, and the samples behind each.

const MISSING = 255;
const JITTER = 0.06, STRIP = 0.6; // of the range of the values, and of the room for a group
const FEW = 10; // samples, which are drawn large and in place
let drawnPair;

// One gene's values in a block of samples, which holds them as a byte each.
function unpack(block, place) {
  block.bytes ??= atob(block.levels);
  return Array.from({ length: block.count }, (_, k) => {
    const level = block.bytes.charCodeAt(place * block.count + k);
    return level === MISSING ? NaN : block.low[place] + level * block.step[place];
  });
}

// Each group's drawn samples and its mean, as functions of a gene's number.
function groupsOf(cause) {
  const { background, controls, training } = part("scatter"), { targets: labels, folds } = background;
  const some = (belongs) => ({
    tips: labels.filter((_, k) => belongs(k)).map((own) => own.join("+") || "control"),
    values: (gene) => unpack(background, gene).filter((_, k) => belongs(k)),
  });
  const whole = ({ samples, means }) => ({ samples, mean: (gene) => means[gene] ?? NaN });
  const place = (gene) => cause.genes.indexOf(gene), few = cause.count <= FEW;
  return [
    { name: "training perturbations", color: GREY, style: { size: 4, alpha: 0.55, line_alpha: 0 },
      ...some((k) => labels[k].length && !folds[k].includes(cause.fold)), ...whole(training[cause.fold]) },
    { name: "controls", color: BLUE, style: { size: 6, fill_alpha: 0, line_alpha: 0.7 }, ...some((k) => !labels[k].length), ...whole(controls) },
    { name: `${cause.name}, held out`, color: RED, style: { size: few ? 12 : 7, marker: "diamond", alpha: few ? 1 : 0.7 },
      tips: Array(cause.count).fill(cause.name), values: (gene) => unpack(cause, place(gene)),
      samples: cause.samples, mean: (gene) => cause.means[place(gene)] ?? NaN },
  ].filter((group) => group.samples);
}

function drawScatter(pair) {
  byId("pair-about").hidden = !pair;
  const key = pair && JSON.stringify([pair.cause, pair.response]);
  if (key === drawnPair && pair) return;
  drawnPair = key;
  if (!pair) return plot("scatter", null);
  const { genes, causes, background } = part("scatter"), cause = causes.find((each) => each.name === pair.cause);
  const [across, up] = [pair.cause, pair.response].map((name) => genes.indexOf(name));
  const groups = groupsOf(cause), measured = across >= 0;
  const spread = (gene) => (about.samples === "cells" ? JITTER * MISSING * background.step[gene] : 0);
  const drawn = groups.map(({ name, color, style, tips, values, samples }, n) => ({
    ...points(`${name} (${text(tips.length)} of ${text(samples)})`, color,
      { x: measured ? values(across) : tips.map(() => n), y: values(up), tip: tips }, style),
    jitter: tips.length > FEW ? { x: measured ? spread(across) : STRIP, y: spread(up) } : {},
  }));
  // A lone sample is its own mean, and would be hidden by it.
  const means = groups.flatMap(({ name, color, mean, samples }, n) => (samples === 1 ? [] : points(
    null, color, { x: [measured ? mean(across) : n], y: [mean(up)], tip: [`${name}: the mean`] },
    { size: 15, marker: "square", line_color: INK, line_width: 2 })));
  const inLegend = points(`mean of all a group's ${about.samples}`, INK, { x: [NaN], y: [NaN] }, { marker: "square", fill_alpha: 0, line_width: 2, size: 15 });
  plot("scatter", {
    title: `${pair.cause} → ${pair.response}`,
    x: measured ? { label: `${pair.cause} (cause)` } : { names: groups.map(({ name }) => name.replace(" perturbations", "")) },
    y: { label: `${pair.response} (response)` }, layers: [...drawn, ...means, inLegend],
  });
  const lookUp = (gene) => link(gene, { gene, at: "gene" });
  byId("pair-about").replaceChildren(
    "With ", lookUp(pair.cause), ` ${about.perturbed}, `, lookUp(pair.response),
    ` changes by ${text(cause.changes[cause.genes.indexOf(up)])}.`,
    about.batched ? " Each batch is shifted so that its controls lie with the others." : "");
}

const pairTable = new Table("pairs", {
  "Rank": "rank", "Cause": "cause", "Response": "response", "Score": "score", "True": "is_true", "Neighbours": "neighbours",
}, { select: drawScatter, key: (row) => `${row.cause}→${row.response}` });

defaults.method = () => records(viewOf(...VIEW.map(chosen)).summary)[0].method;

panel([...VIEW, "method", "search", "pairs"], (truth, set, method, query, current) => {
  const all = records(part("pairs"), { pairs: set, method }).map((row) => ({ ...row, is_true: row[truth] }));
  const empty = all.length ? "None of these pairs has that in a name." : `${method} scored no pair in this set.`;
  pairTable.show(all.filter((row) => holds(row.cause, query) || holds(row.response, query)), { empty, current });
});
