// Replays a recording. Whatever came from the Lua script is only ever assigned to textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);
const steps = recording.steps;

const MAX_CELLS = 512;
const LONGEST_LINK = 32;
const KEPT_END = 4;
let current = 0;

function fill(element, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const html = (parent, tag, attributes = {}, text = "") =>
  parent.appendChild(fill(document.createElement(tag), attributes, text));

const svg = (parent, tag, attributes = {}, text = "") =>
  parent.appendChild(fill(document.createElementNS(byId("links").namespaceURI, tag), attributes, text));

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// What must not be cut in two: an escape such as \xff, or what reads as one character.
const segmenter = new Intl.Segmenter();
const charactersOf = (text) =>
  text.split(/(\\x..|\\.)/).flatMap((part, index) =>
    index % 2 ? [part] : Array.from(segmenter.segment(part), (each) => each.segment));

// Text is measured, since characters differ in width. The end stays, since that is where similar keys differ.
const ruler = document.createElement("canvas").getContext("2d");
function shorten(text, width) {
  const fits = (candidate, room) => ruler.measureText(candidate).width <= room;
  if (fits(text, width)) return text;
  const characters = charactersOf(text);
  const tail = characters.splice(-KEPT_END);
  while (tail.length && !fits(tail.join(""), width / 2)) characters.push(tail.shift());
  const end = `…${tail.join("")}`;
  let head = "";
  for (const character of characters) {
    if (!fits(head + character + end, width)) break;
    head += character;
  }
  return head + end;
}

// Scrolls the pane alone, never the page. If the elements do not fit in it together, the first is shown.
function reveal(pane, elements) {
  if (!elements.length) return;
  const origin = pane.getBoundingClientRect().top - pane.scrollTop;
  const boxes = elements.map((element) => element.getBoundingClientRect());
  const top = Math.min(...boxes.map((box) => box.top)) - origin;
  const bottom = Math.max(...boxes.map((box) => box.bottom)) - origin;
  if (bottom - top > pane.clientHeight && elements.length > 1) {
    reveal(pane, elements.slice(0, 1));
  } else if (top < pane.scrollTop || bottom > pane.scrollTop + pane.clientHeight) {
    pane.scrollTop = (top + bottom - pane.clientHeight) / 2;
  }
}

function tableAt(last) {
  const slots = new Map();
  const nodes = new Map();
  for (const step of steps.slice(0, last + 1)) {
    if (step.kind === "rehash") {
      nodes.clear();
      for (const key of slots.keys()) if (key > step.array_size) slots.delete(key);
    }
    for (const slot of step.slots) slots.set(slot.key, slot.value);
    for (const node of step.nodes) nodes.set(node.index, node);
  }
  return { slots, nodes };
}

// A large part is drawn only around the place where the step happens.
function visibleRange(size, centre = 0) {
  const start = Math.max(Math.min(centre - MAX_CELLS / 2, size - MAX_CELLS), 0);
  return [start, Math.min(start + MAX_CELLS, size)];
}

function drawArray(step, slots) {
  const [start, end] = visibleRange(step.array_size, step.focus_slots[0]);
  const part = end - start < step.array_size ? `, showing ${start + 1} to ${end}` : "";
  byId("array-size").textContent = counted(step.array_size, "slot") + part;
  byId("array").replaceChildren();
  for (let key = start + 1; key <= end; key++) {
    const value = slots.get(key);
    const cell = html(byId("array"), "div", { class: "slot", title: value ?? "nil" });
    cell.classList.toggle("empty", !value);
    cell.classList.toggle("focus", step.focus_slots.includes(key));
    html(cell, "div", {}, key);
    html(cell, "div", {}, value ?? "nil");
  }
  const focusCells = step.focus_slots.map((key) => byId("array").children[key - start - 1]);
  reveal(byId("array"), focusCells.filter(Boolean));
}

const rowHeight = () => parseFloat(getComputedStyle(document.body).getPropertyValue("--row"));

// The nodes to draw. If those that the step is about are too far apart for the pane, most between them are left out.
function chooseNodes(step) {
  const focus = step.focus_nodes.length ? [...step.focus_nodes].sort((a, b) => a - b) : [0];
  const [first, last] = [focus[0], focus.at(-1)];
  const room = Math.floor(byId("pane").clientHeight / rowHeight());
  const chosen = new Set();
  const choose = (from, to) => {
    for (let index = Math.max(from, 0); index <= Math.min(to, step.node_count - 1); index++) chosen.add(index);
  };
  choose(first - MAX_CELLS / 2, first);
  choose(last, last + MAX_CELLS / 2);
  if (last - first < room) {
    choose(first, last);
  } else {
    const folds = Math.max(focus.length - 1, 1);
    const neighbours = Math.max(Math.floor((room - focus.length - folds) / (2 * folds)), 0);
    for (const index of focus) choose(index - neighbours, index + neighbours);
  }
  return chosen;
}

function drawNode(node, emphasis, widths) {
  const row = html(byId("nodes"), "div", { class: `row node ${node.status} ${emphasis}`, role: "row" });
  const cell = (text, isFaint) => html(row, "div", { class: isFaint ? "faint" : "", role: "cell" }, text);
  const status = emphasis && node.status === "free" ? "vacated" : node.status;
  if (node.key) row.title = `${node.key} = ${node.value ?? "nil"}`;
  cell(node.index, true);
  cell(shorten(node.key ?? status, widths.key), node.status !== "used");
  cell(node.key ? shorten(node.value ?? "nil", widths.value) : "", !node.value);
  cell(node.main_position ?? "", node.main_position === node.index);
  cell(node.next ?? "", false);
  return row;
}

function drawFold(step, nodes, chosen, start, end) {
  const row = html(byId("nodes"), "div", { class: "fold", role: "row" });
  html(row, "button", {}, `⋯ show nodes ${start} to ${end - 1} ⋯`).onclick = () => {
    // A long run opens a piece at a time, from the side that is being read.
    const from = start === 0 ? Math.max(end - MAX_CELLS, 0) : start;
    for (let index = from; index < Math.min(from + MAX_CELLS, end); index++) chosen.add(index);
    const scrolled = byId("pane").scrollTop;
    drawRows(step, nodes, chosen);
    byId("pane").scrollTop = scrolled + (start === 0 ? (end - from - 1) * rowHeight() : 0);
  };
  return row;
}

// `places` gives each node's row, counted from the top.
function drawLinks(step, nodes, places) {
  const picture = byId("links");
  const height = rowHeight();
  const x = picture.getBoundingClientRect().width - 2;
  const isFolded = (index) => byId("nodes").children[places[index]].matches(".fold");
  fill(picture, { height: byId("nodes").children.length * height }, "");
  for (const node of nodes.values()) {
    if (node.next === null || places[node.index] === places[node.next]) continue;
    // Arrows that cannot be followed by eye would bury the step's own. The `next` column still has them.
    const isFocus = node.next === step.focus_nodes[0];
    const isFar = Math.abs(node.next - node.index) > LONGEST_LINK || isFolded(node.index) || isFolded(node.next);
    if (isFar && !isFocus) continue;
    // Links leave below a row's middle and arrive above it, so that the two never overlap.
    const [start, end] = [(places[node.index] + 0.5) * height + 5, (places[node.next] + 0.5) * height - 5];
    const bulge = x * Math.min(0.4 + Math.abs(end - start) / 300, 1.25);
    const curve = `M${x} ${start} C${x - bulge} ${start} ${x - bulge} ${end} ${x} ${end}`;
    svg(picture, "path", { class: isFocus ? "link focus" : "link", d: `${curve} m-7 -4 l7 4 l-7 4` });
  }
  picture.append(...picture.querySelectorAll(".focus"));
}

// Gives the rows of the nodes that the step is about.
function drawRows(step, nodes, chosen) {
  const [, key, value] = Array.from(byId("headings").children, (heading) => heading.clientWidth - 1);
  const { fontSize, fontFamily } = getComputedStyle(byId("nodes"));
  ruler.font = `${fontSize} ${fontFamily}`;
  byId("nodes").replaceChildren();
  const rows = [];
  const places = [];
  while (places.length < step.node_count) {
    const index = places.length;
    places.push(rows.length);
    // A fold takes a row, so a lone node is never folded.
    if (chosen.has(index) || (chosen.has(index - 1) && chosen.has(index + 1))) {
      const rank = step.focus_nodes.indexOf(index);
      const node = nodes.get(index) ?? { index, status: "free" };
      rows.push(drawNode(node, rank === 0 ? "focus" : rank > 0 ? "related" : "", { key, value }));
    } else {
      while (places.length < step.node_count && !chosen.has(places.length)) places.push(rows.length);
      rows.push(drawFold(step, nodes, chosen, index, places.length));
    }
  }
  // lastfree starts past the last node.
  (rows[places[step.last_free]] ?? html(byId("nodes"), "div")).classList.add("cursor");
  drawLinks(step, nodes, places);
  return step.focus_nodes.map((index) => rows[places[index]]);
}

function drawTable() {
  const step = steps[current];
  const { slots, nodes } = tableAt(current);
  document.querySelector("main").classList.toggle("has-nodes", step.node_count > 0);
  byId("node-count").textContent = counted(step.node_count, "node");
  byId("last-free").textContent = step.node_count ? `← lastfree ${step.last_free}` : "";
  drawArray(step, slots);
  reveal(byId("pane"), drawRows(step, nodes, chooseNodes(step)));
}

function show(index) {
  current = Math.max(0, Math.min(index, steps.length - 1));
  const step = steps[current];
  document.body.dataset.kind = step.kind;
  byId("kind").textContent = step.kind;
  byId("site").textContent = step.site ?? "";
  byId("sentence").textContent = step.sentence;
  byId("position").textContent = `step ${current + 1} of ${steps.length}`;
  byId("slider").value = current + 1;
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === steps.length - 1;
  drawTable();
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const entry = byId("steps").children[current].firstChild;
  entry.setAttribute("aria-current", "step");
  reveal(byId("steps"), [entry]);
}

const linkedStep = () => (parseInt(location.hash.slice(1), 10) || 1) - 1;

function showLinkedStep() {
  show(linkedStep());
  if (location.hash) history.replaceState(null, "", `#${current + 1}`);
}

// A drag or a held key calls this only when it ends, so that Back undoes it whole.
function updateAddress() {
  if (linkedStep() !== current) history.pushState(null, "", `#${current + 1}`);
}

function go(index) {
  show(index);
  updateAddress();
}

function listSteps() {
  steps.forEach((step, index) => {
    const button = html(html(byId("steps"), "li"), "button", { "data-kind": step.kind });
    html(button, "b", {}, index + 1);
    html(button, "span", {}, step.sentence);
    button.onclick = () => {
      go(index);
      byId("story").scrollIntoView({ block: "nearest" });
    };
  });
}

function addJump(kind) {
  // A rehash begins at the step that says why it is needed.
  const beginning = (index) => (kind === "rehash" && steps[index - 1]?.kind === "full" ? index - 1 : index);
  const indexes = [...steps.keys()].filter((index) => steps[index].kind === kind).map(beginning);
  const attributes = { "data-kind": kind, title: `Go to the next ${kind}` };
  const button = html(byId("jumps"), "button", attributes, `${kind} (${indexes.length})`);
  button.disabled = !indexes.length;
  button.onclick = () => go(indexes.find((index) => index > current) ?? indexes[0]);
}

const cutShort = recording.is_complete ? "" : `, first ${steps.length} steps only`;
const seed = recording.hash_seed === null ? "no hash seed" : `hash seed ${recording.hash_seed}`;
byId("origin").textContent = `${recording.script}, ${seed}${cutShort}`;
byId("slider").max = steps.length;
byId("slider").oninput = (event) => show(event.target.value - 1);
byId("slider").onchange = updateAddress;
byId("previous").onclick = () => go(current - 1);
byId("next").onclick = () => go(current + 1);
byId("to-terms").onclick = () => byId("terms").scrollIntoView();
addEventListener("resize", drawTable);
addEventListener("hashchange", showLinkedStep);
addEventListener("keydown", (event) => {
  const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: steps.length - 1 }[event.key];
  if (target === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  show(target);
});
addEventListener("keyup", updateAddress);
history.scrollRestoration = "manual";
["collision", "eviction", "rehash"].forEach(addJump);
listSteps();
showLinkedStep();
