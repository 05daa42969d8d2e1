// The view is kept in the address, after the #. The controls and the panels both follow it.

let address = new URLSearchParams();
const panels = [];
const defaults = {}; // by key, a function that gives the value where the address has none

// A menu takes only its own choices, whatever an address from elsewhere may say.
function chosen(key) {
  const value = address.get(key), control = document.querySelector(`[name="${key}"]`);
  const choices = control?.options && [...control.options].map((option) => option.value);
  if (value !== null && (!choices || choices.includes(value))) return value;
  return defaults[key]?.() ?? choices?.[0] ?? "";
}

// `show` is called with the values of `keys`, whenever one of them has changed.
function panel(keys, show) {
  panels.push({ keys, show });
}

function refresh() {
  for (const control of document.querySelectorAll("select[name], input[name]")) {
    if (control.value !== chosen(control.name)) control.value = chosen(control.name);
  }
  for (const each of panels) {
    const values = each.keys.map(chosen), now = JSON.stringify(values);
    if (each.shown === now) continue;
    each.shown = now;
    each.show(...values);
  }
}

// A null removes a key. A change that is not `remembered` adds no step to the history.
function choose(changes, remembered = true) {
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) address.delete(key);
    else address.set(key, value);
  }
  // An address that ended in a bare # would scroll to the top.
  location[remembered ? "assign" : "replace"](`#${String(address) || "start"}`);
  refresh();
}

function goTo(section) {
  byId(section)?.scrollIntoView();
  byId(section)?.querySelector("h2")?.focus({ preventScroll: true });
}

function visit(changes) {
  choose(changes);
  goTo(changes.at);
}

function link(label, changes) {
  const onclick = (event) => {
    event.preventDefault();
    visit(changes);
  };
  return element("a", { href: `#${new URLSearchParams(changes)}`, onclick }, label);
}

function readAddress() {
  address = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  refresh();
}

function followAddress() {
  for (const menu of document.querySelectorAll("select[name]")) {
    menu.onchange = () => choose({ [menu.name]: menu.value });
  }
  for (const box of document.querySelectorAll("input[name]")) {
    // All that is typed in one visit to a box is one step of the history.
    let typed = false;
    box.onblur = () => (typed = false);
    box.oninput = () => {
      choose({ [box.name]: box.value }, !typed);
      typed = true;
    };
  }
  for (const anchor of document.querySelectorAll('a[href^="#at="]')) {
    anchor.onclick = link("", { at: anchor.hash.slice("#at=".length) }).onclick;
  }
  window.onhashchange = readAddress;
  readAddress();
  goTo(chosen("at"));
}
