// Replays a recording. Whatever came from the Lua script is only ever assigned to textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);
const steps = recording.steps;

const MAX_CELLS = 512;
const ROW = { top: 22, height: 32, gap: 4, left: 76, width: 490 };
const COLUMNS = { node: 12, key: 60, value: 226, main: 380, next: 440 };
let current = 0;

function fill(element, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const html = (parent, tag, attributes = {}, text = "") =>
  parent.appendChild(fill(document.createElement(tag), attributes, text));

const svg = (parent, tag, attributes = {}, text = "") =>
  parent.appendChild(fill(document.createElementNS(byId("nodes").namespaceURI, tag), attributes, text));

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function shorten(text, width) {
  const characters = [...text];
  if (characters.length <= width) return text;
  return `${characters.slice(0, width - 6).join("")}…${characters.slice(-5).join("")}`;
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
}

function drawNode(node, y, emphasis) {
  const row = svg(byId("nodes"), "g", {
    class: `node ${node.status} ${emphasis}`,
    transform: `translate(${ROW.left} ${y})`,
  });
  const height = ROW.height - ROW.gap;
  const cell = (column, text, isFaint) =>
    svg(row, "text", { x: COLUMNS[column], y: 0, class: isFaint ? "faint" : "" }, text);
  svg(row, "rect", { y: -height / 2, width: ROW.width, height, rx: 5 });
  cell("node", node.index, true);
  cell("key", shorten(node.key ?? (emphasis && node.status === "free" ? "vacated" : node.status), 20), node.status !== "used");
  if (node.key) {
    svg(row, "title", {}, `${node.key} = ${node.value ?? "nil"}`);
    cell("value", shorten(node.value ?? "nil", 18), !node.value);
    cell("main", node.main_position, node.main_position === node.index);
  }
  cell("next", node.next ?? "", false);
}

function drawLink(from, to, isFocus) {
  const x = ROW.left - 2;
  const bulge = Math.min(22 + Math.abs(to - from) / 4, 92);
  // Links leave below a row's middle and arrive above it, so that the two never overlap.
  const [start, end] = [from + 5, to - 5];
  const curve = `M${x} ${start} C${x - bulge} ${start} ${x - bulge} ${end} ${x} ${end}`;
  svg(byId("nodes"), "path", { class: isFocus ? "link focus" : "link", d: `${curve} m-7 -4 l7 4 l-7 4` });
}

function drawNodes(step, nodes) {
  const picture = byId("nodes");
  const [start, end] = visibleRange(step.node_count, step.focus_nodes[0]);
  const middleOf = (index) => ROW.top + (index - start + 0.5) * ROW.height;
  const part = end - start < step.node_count ? `, showing ${start} to ${end - 1}` : "";
  byId("node-count").textContent = counted(step.node_count, "node") + part;
  fill(picture, { width: ROW.left + ROW.width + 96, height: step.node_count && middleOf(end) + 10 }, "");
  if (!step.node_count) return;
  for (const [name, x] of Object.entries(COLUMNS)) {
    svg(picture, "text", { x: ROW.left + x, y: 10, class: "heading" }, name);
  }
  for (let index = start; index < end; index++) {
    const node = nodes.get(index) ?? { index, status: "free", next: null };
    const rank = step.focus_nodes.indexOf(index);
    drawNode(node, middleOf(index), rank === 0 ? "focus" : rank > 0 ? "related" : "");
    if (node.next !== null) drawLink(middleOf(index), middleOf(node.next), node.next === step.focus_nodes[0]);
  }
  const cursor = { x: ROW.left + ROW.width + 8, y: middleOf(step.last_free), class: "cursor" };
  svg(picture, "text", cursor, "← lastfree");
}

function show(index) {
  current = Math.max(0, Math.min(index, steps.length - 1));
  const step = steps[current];
  const { slots, nodes } = tableAt(current);
  document.body.dataset.kind = step.kind;
  byId("kind").textContent = step.kind;
  byId("site").textContent = step.site ?? "";
  byId("sentence").textContent = step.sentence;
  byId("position").textContent = `step ${current + 1} of ${steps.length}`;
  byId("slider").value = current + 1;
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === steps.length - 1;
  drawArray(step, slots);
  drawNodes(step, nodes);
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const entry = byId("steps").children[current].firstChild;
  entry.setAttribute("aria-current", "step");
  entry.scrollIntoView({ block: "nearest" });
  document.querySelector(".slot.focus, .node.focus")?.scrollIntoView({ block: "nearest" });
}

function showLinkedStep() {
  show((parseInt(location.hash.slice(1), 10) || 1) - 1);
}

function listSteps() {
  steps.forEach((step, index) => {
    const button = html(html(byId("steps"), "li"), "button", { "data-kind": step.kind });
    html(button, "b", {}, index + 1);
    html(button, "span", {}, step.sentence);
    button.onclick = () => show(index);
  });
  for (const [kind, plural] of [["collision", "collisions"], ["eviction", "evictions"], ["rehash", "rehashes"]]) {
    const indexes = [...steps.keys()].filter((index) => steps[index].kind === kind);
    const text = `${indexes.length} ${indexes.length === 1 ? kind : plural}`;
    const button = html(byId("jumps"), "button", { "data-kind": kind, title: `Go to the next ${kind}` }, text);
    button.disabled = !indexes.length;
    button.onclick = () => show(indexes.find((index) => index > current) ?? indexes[0]);
  }
}

const cutShort = recording.is_complete ? "" : `, first ${steps.length} steps only`;
byId("origin").textContent = `${recording.script}, hash seed ${recording.hash_seed}${cutShort}`;
byId("slider").max = steps.length;
byId("slider").oninput = (event) => show(event.target.value - 1);
byId("previous").onclick = () => show(current - 1);
byId("next").onclick = () => show(current + 1);
addEventListener("hashchange", showLinkedStep);
addEventListener("keydown", (event) => {
  const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: steps.length - 1 }[event.key];
  if (target === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  show(target);
});
listSteps();
showLinkedStep();
