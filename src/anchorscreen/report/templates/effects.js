// What did each perturbation do?

// ColorBrewer's RdBu, from down to up.
const CHANGE_COLOURS = ["#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b"];
const CELL = { width: 13, height: 16, labels: 190 }; // pixels

const targetTable = new Table("targets", {
  "Target": "perturbation", "Responses": "responses", "Up": "up", "Down": "down", ...OWN_GENE, "Strongest": "largest",
}, opensGene("perturbation"));

panel(["target"], (query) =>
  targetTable.show(targets.filter((row) => holds(row.perturbation, query)), { empty: "No target has that in its name." }));

function drawHeatmap({ targets: rows, genes, changes, responds, limit }) {
  const cells = rows.flatMap((target, i) => genes.map((gene, j) =>
    ({ x: j, y: rows.length - 1 - i, change: changes[i][j], responds: responds[i][j], pair: `${target} → ${gene}` })));
  const places = (own) => ({ x: own.map((cell) => cell.x), y: own.map((cell) => cell.y) });
  const mapper = () => new Bokeh.LinearColorMapper({ palette: CHANGE_COLOURS, low: -limit, high: limit, nan_color: GREY });
  const tiles = {
    glyph: "rect", data: { ...places(cells), change: cells.map((cell) => cell.change ?? NaN) },
    get style() { return { width: 1, height: 1, line_color: "white", fill_color: { field: "change", transform: mapper() } }; },
    tip: cells.map((cell) => `${cell.pair}: ${text(cell.change)}`),
  };
  plot("heatmap", {
    title: `Measured changes of ${genes.length} genes under ${rows.length} perturbations`,
    x: { label: "Gene", names: genes, upright: true }, y: { label: "Perturbation", names: [...rows].reverse() },
    height: CELL.height * rows.length + CELL.labels, leastWidth: CELL.width * genes.length + CELL.labels,
    layers: [tiles, points("a response", INK, places(cells.filter((cell) => cell.responds)), { size: 2.5 })],
    finish: (figure) => figure.add_layout(new Bokeh.ColorBar({
      color_mapper: mapper(), title: "Change from the controls", title_text_font_style: "normal", width: 220, height: 10, location: "left",
    }), "above"),
  });
}

if (part("heatmap")) drawHeatmap(part("heatmap"));
