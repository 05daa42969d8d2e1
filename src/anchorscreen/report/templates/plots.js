// Plots, by BokehJS. Their legends and buttons are the page's own, so that they wrap and take keys.
//
// A plot is { title, x, y, height, layers }. An axis is { label, range, log, names }, and a layer is
// { name, glyph, data, style, tip, jitter }, where `glyph` is a method of Bokeh's figure.

const INK = "#1c2329", GREY = "#9aa4ad", PALE = "#dddddd", BLUE = "#0072B2", ORANGE = "#E69F00", RED = "#D55E00";
const SAVED = { width: 900, margin: 170 }; // pixels; the margin is for the title and the legend
const POWERS_OF_TEN = [1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 1];
// On a screen that can be touched, dragging must scroll the page.
const ZOOMS = matchMedia("(min-width: 700px)").matches && !matchMedia("(any-pointer: coarse)").matches;
const field = (name, width) => ({ field: name, ...(width && { transform: new Bokeh.Jitter({ width }) }) });
// Bokeh would typeset what lies between dollar signs.
const plainText = (words) => new Bokeh.PlainText({ text: words });

function points(name, color, data, style = {}) {
  return { name, glyph: "scatter", data, style: { color, size: 6, ...style }, tip: data.tip };
}

function line(name, color, x, y, style = {}) {
  return { name, glyph: "line", data: { x, y }, style: { color, line_width: 2, ...style }, tip: x.map(() => name) };
}

function build({ x, y, layers, height = 360, finish }, size) {
  const range = (axis) => axis.range ? new Bokeh.Range1d({ start: axis.range[0], end: axis.range[1] })
    : axis.names ? new Bokeh.Range1d({ start: -0.5, end: axis.names.length - 0.5 })
    : new Bokeh.DataRange1d(axis.fromZero ? { start: 0 } : {});
  const figure = Bokeh.Plotting.figure({
    tools: "", toolbar_location: null, context_menu: null, outline_line_color: null, height,
    x_range: range(x), y_range: range(y), x_axis_type: x.log ? "log" : "linear", min_border_right: 16, ...size,
  });
  for (const [axis, [drawn]] of [[x, figure.xaxes], [y, figure.yaxes]]) {
    drawn.setv({ axis_label: axis.label ? plainText(axis.label) : null, axis_label_text_font_style: "normal", minor_tick_line_color: null });
    if (axis.log) drawn.setv({ ticker: new Bokeh.FixedTicker({ ticks: POWERS_OF_TEN }), formatter: new Bokeh.PrintfTickFormatter({ format: "%g" }) });
    if (axis.counts) drawn.ticker = new Bokeh.BasicTicker({ min_interval: 1 });
    if (!axis.names) continue;
    drawn.ticker = new Bokeh.FixedTicker({ ticks: [...axis.names.keys()] });
    drawn.major_label_overrides = new Map(axis.names.map((name, k) => [k, plainText(name)]));
    drawn.major_label_orientation = axis.upright ? "vertical" : "horizontal";
  }
  figure.grid.grid_line_color = "#f0f2f4";
  const tipped = [], items = [];
  for (const { name, glyph, data, style, tip, jitter } of layers) {
    const source = new Bokeh.ColumnDataSource({ data: { ...data, ...(tip && { tip }) } });
    const places = Object.keys(data).filter((key) => /^[xy][01]?$/.test(key)).map((key) => [key, field(key, jitter?.[key])]);
    const renderer = figure[glyph]({ source, ...Object.fromEntries(places), ...style });
    renderer.name = name ?? null;
    if (tip) tipped.push(renderer);
    if (name) items.push(new Bokeh.LegendItem({ label: { value: name }, renderers: [renderer] }));
  }
  figure.add_tools(new Bokeh.HoverTool({ renderers: tipped, tooltips: "@tip", limit: 5 }));
  if (ZOOMS) {
    const zoom = new Bokeh.BoxZoomTool();
    figure.add_tools(zoom);
    figure.toolbar.active_drag = zoom;
  }
  finish?.(figure);
  return { figure, items };
}

function swatch({ glyph, style }) {
  const shape = glyph === "line" ? (style.line_dash ? "dashes" : "stroke") : style.marker ?? glyph;
  const made = element("span", { className: `swatch ${shape}${style.fill_alpha === 0 ? " open" : ""}` });
  made.style.color = style.color;
  return made;
}

// What is saved has the title and the legend drawn into it, at the same size on every screen.
async function save(spec) {
  const height = Math.max(spec.height ?? 0, 420) + SAVED.margin;
  const { figure, items } = build(spec, { width: SAVED.width, height });
  [`${about.name}: ${spec.title}`, spec.scope].filter(Boolean).reverse().forEach((words) =>
    figure.add_layout(new Bokeh.Title({ text: plainText(words), text_font_style: "normal" }), "above"));
  if (items.length) figure.add_layout(new Bokeh.Legend({ items, ncols: 3, spacing: 12, location: "left", border_line_color: null }), "below");
  const stage = document.body.appendChild(element("div", { className: "offstage" }));
  const view = await Bokeh.Plotting.show(figure, stage);
  await view.ready;
  const href = view.export("png").canvas.toDataURL();
  element("a", { href, download: `${about.name} ${spec.title} ${spec.scope ?? ""}`.trim().replace(/[^\w.-]+/g, "_") + ".png" }).click();
  view.remove();
  stage.remove();
}

Bokeh.set_log_level("warn");
const waiting = new Map(); // by the id of its <figure>, the latest plot that is still to be drawn

// One at a time, so that the page answers keys between them.
async function drawWaiting() {
  document.body.dataset.plots = "drawing";
  for (const id of waiting.keys()) {
    await new Promise((resolve) => setTimeout(resolve));
    const latest = waiting.get(id), box = byId(id).querySelector(".canvas");
    waiting.delete(id);
    box.view?.remove();
    box.view = await Bokeh.Plotting.show(build(latest, { sizing_mode: "stretch_width" }).figure, box);
    await box.view.ready;
  }
  document.body.dataset.plots = "drawn";
}

// `spec` is null where there is nothing to draw.
function plot(id, spec) {
  const holder = byId(id);
  holder.hidden = !spec;
  if (!spec) return;
  spec.layers = spec.layers.filter(({ data }) => Object.values(data)[0].length);
  if (!holder.children.length) {
    holder.append(element("figcaption"), element("div", { className: "legend" }),
      element("div", { className: "wide" }, element("div", { className: "canvas" })), element("button", {}, "Save as PNG"));
  }
  const [caption, legend, { firstChild: box }, button] = holder.children;
  caption.textContent = spec.title;
  const named = spec.sharedLegend ? [] : spec.layers.filter((layer) => layer.name);
  legend.replaceChildren(...named.map((layer) => element("span", {}, swatch(layer), layer.name)));
  Object.assign(box.style, { height: `${spec.height ?? 360}px`, minWidth: `${spec.leastWidth ?? 0}px` });
  box.ondblclick = () => box.view.model.reset.emit();
  button.ariaLabel = `Save as PNG: ${spec.title}`;
  button.onclick = () => save(spec);
  waiting.set(id, spec);
  if (document.body.dataset.plots !== "drawing") drawWaiting();
}
