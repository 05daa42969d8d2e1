// Tables that sort. The rows of one are a single tab stop, and the arrow keys move among them.

const MOST_ROWS = 200;
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity };
const blank = (value) => value === null || value === undefined || value === "";

class Table {
  // `columns` maps a heading to a field, or to { by: a field to sort by, show: a function of the row }.
  // `open` is called for a click or Enter. `select` is called for the current row, as it changes.
  constructor(id, columns, { open, select, key = JSON.stringify } = {}) {
    Object.assign(this, { id, open, select, key, rows: [], table: byId(id) });
    this.columns = Object.entries(columns).map(([heading, own]) =>
      ({ heading, by: own.by ?? own, show: own.show ?? ((row) => text(row[own])) }));
    this.table.parentNode.after(this.note = element("p", { className: "soft", id: `${id}-note` }));
    this.table.parentNode.tabIndex = open || select ? -1 : 0;
    this.head = this.table.createTHead().insertRow();
    this.body = this.table.createTBody();
    for (const { heading, by } of this.columns) {
      const sorting = `${id}-order`;
      const onclick = () => choose({ [sorting]: chosen(sorting) === by ? `-${by}` : by }, false);
      this.head.append(element("th", { scope: "col" }, element("button", { onclick }, heading)));
    }
    if (open || select) this.respond();
    panel([`${id}-order`], () => this.draw());
  }

  // `current` is the key of the row to start from, if that is among them.
  show(rows, { empty = "None.", current = this.current } = {}) {
    Object.assign(this, { rows, empty, current });
    this.draw();
  }

  sorted() {
    const order = chosen(`${this.id}-order`), by = order.replace(/^-/, ""), sign = by === order ? 1 : -1;
    this.columns.forEach((column, k) => {
      const cell = this.head.cells[k];
      cell.ariaSort = column.by !== by ? null : sign > 0 ? "ascending" : "descending";
      cell.hidden = this.rows.every((row) => blank(row[column.by]));
    });
    const compare = (a, b) => blank(a) - blank(b) || sign * ((a > b) - (a < b));
    return [...this.rows].sort((a, b) => compare(a[by], b[by]));
  }

  draw() {
    const hadFocus = this.body.contains(document.activeElement);
    this.shown = this.sorted().slice(0, MOST_ROWS);
    const columns = this.columns.filter((_, k) => !this.head.cells[k].hidden);
    this.body.replaceChildren(...this.shown.map((row) =>
      element("tr", {}, ...columns.map(({ by, show }) => element("td", { className: by }, show(row))))));
    this.table.parentNode.hidden = !this.rows.length;
    this.note.textContent = !this.rows.length ? this.empty ?? ""
      : this.rows.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${text(this.rows.length)} rows, in this order.` : "";
    if (!this.open && !this.select) return;
    this.mark(Math.max(this.shown.findIndex((row) => this.key(row) === this.current), 0));
    if (hadFocus) this.line?.focus();
  }

  mark(place) {
    this.line?.removeAttribute("tabindex");
    this.line?.removeAttribute("aria-current");
    this.line = this.body.rows[place];
    this.line?.setAttribute("tabindex", 0);
    if (!this.select) return;
    this.line?.setAttribute("aria-current", true);
    if (this.line) this.current = this.key(this.shown[place]);
    this.select(this.shown[place]);
  }

  respond() {
    this.table.classList.add("choosable");
    const move = (place) => {
      this.mark(place);
      this.line.focus();
      if (this.select) choose({ [this.id]: this.current }, false);
    };
    this.body.onclick = ({ target }) => {
      const place = target.closest("tr").sectionRowIndex;
      move(place);
      this.open?.(this.shown[place]);
    };
    this.body.onkeydown = (event) => {
      const place = this.line.sectionRowIndex;
      if (event.altKey || !(event.key in STEPS || event.key === "Enter")) return;
      event.preventDefault();
      if (event.key === "Enter") this.open?.(this.shown[place]);
      else move(Math.min(Math.max(place + STEPS[event.key], 0), this.shown.length - 1));
    };
  }
}

const withInterval = (by, low, high) =>
  ({ by, show: (row) => text(row[by]) + (blank(row[low]) ? "" : ` (${text(row[low])} to ${text(row[high])})`) });
const opensGene = (field) => ({ open: (row) => visit({ gene: row[field], at: "gene" }) });
