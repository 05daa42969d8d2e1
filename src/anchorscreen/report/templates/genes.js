// One gene, and what to perturb next.

const SUGGESTIONS = 8, STRONGEST = 50;
const names = [...new Set([...targets.map((row) => row.perturbation), ...about.genes, ...about.unmeasured])];
const MEASURED = { "Change": "change", "z": "z", "q-value": "qvalue" };
const PREDICTED = {
  "Direction": "direction", "Expected change": "expected_change", "Precision": withInterval("precision", "precision_low", "precision_high"),
  "With any cause": "precision_blind", "Direction right": "direction_right", "Like": "like", "Shared": "shared", "Neighbours": "neighbours",
};

const geneTables = {
  responses: new Table("responses", { "Response": "response", ...MEASURED }, opensGene("response")),
  effects: new Table("effects", { "Response": "response", ...PREDICTED }, opensGene("response")),
  movers: new Table("movers", { "Perturbation": "cause", ...MEASURED }, opensGene("cause")),
  causes: new Table("causes", { "Cause": "cause", ...PREDICTED }, opensGene("cause")),
  regulators: new Table("regulators", {
    "Regulator": "cause", "Methods agreeing": "methods", "The surest": "method", "Frequency": "frequency", "Slope": "coefficient",
    "Least q-value": "qvalue",
  }, opensGene("cause")),
};

function describe(gene, target, measured) {
  if (!target) return `${gene} was ${measured ? "measured, and never" : "neither measured nor"} perturbed on its own.`;
  const own = target.own_change === null ? "" : ` Its own gene changed by ${text(target.own_change)}, so it ${target.worked ? "worked" : "may have failed"}.`;
  return `${gene} was perturbed in ${text(target.samples)} of the ${about.samples}, so what it does is measured and not predicted.${own}`;
}

function showGene(gene) {
  const target = targets.find((row) => row.perturbation === gene), column = about.genes.indexOf(gene);
  byId("gene-status").textContent = describe(gene, target, column >= 0);
  for (const holder of document.querySelectorAll(".gene-name")) holder.textContent = gene;
  const fill = (id, applies, table, wanted, empty, total) => {
    byId(`${id}-part`).hidden = !applies;
    const rows = applies ? records(part(table), wanted) : [];
    geneTables[id].show(rows, { empty });
    if (total > rows.length) geneTables[id].note.textContent = `The strongest ${rows.length} of ${text(total)}. effects.parquet has them all.`;
  };
  fill("responses", target, "measured", { cause: gene }, target?.judged ? "No gene responds." : "It has too few samples to tell.", target?.responses);
  fill("effects", !target && about.predicts, "predictions", { cause: gene }, "The method scored no response of it.");
  fill("movers", column >= 0, "measured", { response: gene }, "It responds to no perturbation of this screen.", about.moved_by[column]);
  fill("causes", column >= 0 && about.predicts, "predictions", { response: gene }, "It is among the best responses of no untried gene.");
  fill("regulators", column >= 0 && about.regulates, "edges", { response: gene }, "None is listed.");
}

defaults.gene = () => targets[0].perturbation;

panel(["gene"], (typed) => {
  const query = typed.trim(), lower = query.toLowerCase();
  const gene = names.find((name) => name === query) ?? names.find((name) => name.toLowerCase() === lower);
  byId("gene-found").hidden = gene === undefined;
  if (gene !== undefined) return showGene(gene);
  const begins = (name) => name.toLowerCase().startsWith(lower);
  const near = names.filter((name) => holds(name, query)).sort((a, b) => begins(b) - begins(a)).slice(0, SUGGESTIONS);
  const links = near.flatMap((name) => [" ", link(name, { gene: name, at: "gene" })]);
  byId("gene-status").replaceChildren(
    query ? "No gene of this screen has that name." : "Type a gene's name.", near.length ? " Try:" : "", ...links);
});

if (about.predicts) {
  new Table("next-targets", {
    "Rank": "rank", "Gene": "gene", "Expected responses": "expected_responses", "Likeliest": "responses", "Like": "like", "Shared": "shared",
  }, opensGene("gene")).show(records(part("next_targets")));
  new Table("strongest", { "Cause": "cause", "Response": "response", ...PREDICTED }, opensGene("cause"))
    .show(records(part("predictions"), {}, STRONGEST));
}
