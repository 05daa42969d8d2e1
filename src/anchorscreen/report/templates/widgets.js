// Tables and plots. Names reach the page only through textContent, or through `literal` for Plotly.

const byId = (id) => document.getElementById(id);
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function records(columns) {
  const keys = Object.keys(columns);
  return columns[keys[0]].map((_, i) => Object.fromEntries(keys.map((key) => [key, columns[key][i]])));
}

function cellText(value) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number" && !Number.isInteger(value)) return String(+value.toPrecision(3));
  return String(value);
}

// `columns` maps a heading to a function of the row. A click on a heading sorts by it.
function fillTable(table, rows, columns, choose, order) {
  const sorted = [...rows];
  if (order) {
    const key = (row) => columns[order.heading](row) ?? -Infinity;
    sorted.sort((a, b) => order.sign * (key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0));
  }
  table.replaceChildren();
  const head = table.createTHead().insertRow();
  for (const heading of Object.keys(columns)) {
    const cell = head.appendChild(document.createElement("th"));
    const button = cell.appendChild(document.createElement("button"));
    const sign = order?.heading === heading ? order.sign : 0;
    if (sign) cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    button.textContent = heading;
    cell.onclick = () => fillTable(table, rows, columns, choose, { heading, sign: sign > 0 ? -1 : 1 });
  }
  const body = table.createTBody();
  for (const row of sorted) {
    const line = body.insertRow();
    for (const value of Object.values(columns)) line.insertCell().textContent = cellText(value(row));
    if (!choose) continue;
    line.tabIndex = 0;
    line.onclick = () => {
      body.querySelector(".chosen")?.classList.remove("chosen");
      line.classList.add("chosen");
      choose(row);
    };
    line.onkeydown = (event) => event.key === "Enter" && line.click();
  }
  if (!rows.length) Object.assign(body.insertRow().insertCell(), { textContent: "None", colSpan: 9 });
}

function plot(id, traces, x, y, more) {
  const axis = ({ title, ...rest }) => ({ title: { text: literal(title) }, zeroline: false, ...rest });
  const layout = {
    xaxis: axis(x),
    yaxis: axis(y),
    margin: { t: 24, r: 12, b: 48, l: 60 },
    font: { family: "system-ui, sans-serif", size: 12 },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    ...more,
  };
  Plotly.react(id, traces, layout, { responsive: true, displaylogo: false, doubleClick: "autosize" });
}
