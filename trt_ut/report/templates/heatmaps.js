// Both scales change steadily in lightness, so they read without colour vision.
const VALUE_SCALE = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const ERROR_SCALE = [[253, 208, 162], [241, 128, 40], [127, 39, 4]];
const HALF_MAX = 65504;
const MAP_WIDTH = 480; // in pixels; a map whose numbers need more shows colours alone
const DIGIT_WIDTH = 7;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function make(tag, className, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  return node;
}

function toNumber(value) {
  return value === "inf" ? Infinity : value === "-inf" ? -Infinity : Number(value);
}

function brief(value, digits = 3) {
  if (typeof value === "boolean") return value ? "T" : "F";
  const x = toNumber(value);
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NaN" : x > 0 ? "\u221e" : "-\u221e";
  if (Number.isInteger(x) && Math.abs(x) < 1e6) return String(x);
  const plain = Math.abs(x) >= 0.01 && Math.abs(x) < 1e5;
  return plain ? String(Number(x.toPrecision(digits))) : x.toExponential(digits - 2).replace("+", "");
}

// Both briefly, but in enough digits to tell them apart.
function apart(a, b) {
  if (String(a) === String(b)) return [brief(a), brief(b)];
  for (let digits = 3; digits < 8; digits++) {
    if (brief(a, digits) !== brief(b, digits)) return [brief(a, digits), brief(b, digits)];
  }
  return [String(a), String(b)];
}

function distance(expected, actual) {
  if (String(expected) === String(actual)) return 0;
  const pair = [expected, actual];
  // Integers beyond 2^53 arrive as strings.
  if (pair.every((value) => /^-?\d+$/.test(value))) {
    return Math.abs(Number(BigInt(expected) - BigInt(actual)));
  }
  return Math.abs(toNumber(expected) - toNumber(actual));
}

function readWindow(data) {
  return data.expected.flatMap((values, row) => data.expected[0].map((_, column) => {
    const expected = values[column];
    const actual = data.actual[row]?.[column];
    const allowed = toNumber(data.allowed[row]?.[column]);
    const [wanted, got, error] = [toNumber(expected), toNumber(actual), distance(expected, actual)];
    const overflowed = data.half && Number.isFinite(wanted) &&
      Math.abs(wanted) + allowed > HALF_MAX && got * Math.sign(wanted) >= HALF_MAX;
    const steps = [row, column];
    const index = data.origin.map((start, axis, all) => start + (steps[axis - all.length + 2] ?? 0));
    const right = overflowed || (Number.isFinite(error) && error <= allowed);
    const labels = [...apart(expected, actual), brief(error)];
    return { index, expected, actual, allowed, error, labels, wrong: !right };
  }));
}

function makeScale(stops, values, transform = (x) => x) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const span = transform(high) / 2 - transform(low) / 2;
  function paint(node, value) {
    if (!Number.isFinite(value)) return node.classList.add("non-finite");
    const at = (span ? (transform(value) / 2 - transform(low) / 2) / span : 0.5) * (stops.length - 1);
    const step = Math.min(Math.floor(at) || 0, stops.length - 2);
    const [r, g, b] = stops[step].map((from, i) => from + (stops[step + 1][i] - from) * (at - step));
    node.style.background = `rgb(${r}, ${g}, ${b})`;
    node.style.color = 0.3 * r + 0.59 * g + 0.11 * b > 130 ? "#000" : "#fff";
  }
  function legend() {
    const line = make("p", "legend");
    if (finite.length) {
      const ramp = make("i", span ? "ramp" : "swatch");
      if (span) ramp.style.background = `linear-gradient(90deg, ${stops.map((c) => `rgb(${c})`)})`;
      else paint(ramp, low);
      const ends = apart(low, high);
      line.append(span ? ends[0] : "", ramp, ends[1]);
    }
    if (finite.length < values.length) line.append(make("i", "swatch non-finite"), "NaN or \u221e");
    return line;
  }
  return { paint, legend };
}

function drawMap(title, cells, columns, labels, paint) {
  const figure = make("figure");
  const grid = make("div", labels ? "grid" : "grid dense");
  grid.style.setProperty("--columns", columns);
  grid.setAttribute("role", "group");
  grid.setAttribute("aria-label", `${title}; the arrow keys move between elements`);
  cells.forEach((cell, position) => {
    const node = grid.appendChild(make("div", "", labels?.[position]));
    node.dataset.position = position;
    node.tabIndex = -1;
    paint(node, cell);
  });
  figure.append(make("figcaption", "", title), grid);
  return figure;
}

// The pointer, the focus and the arrow keys all select one element, in each of the maps.
function makeSelectable(host, grids, columns, show) {
  const size = grids[0].children.length;
  function select(position) {
    for (const node of host.querySelectorAll(".selected")) {
      node.classList.remove("selected");
      node.tabIndex = -1;
    }
    for (const grid of grids) {
      grid.children[position].classList.add("selected");
      grid.children[position].tabIndex = 0;
    }
    show(position);
  }
  for (const type of ["pointermove", "focusin"]) {
    host.addEventListener(type, ({ target }) => {
      if (target.dataset.position) select(Number(target.dataset.position));
    });
  }
  host.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!step || event.altKey || event.metaKey) return; // with those, an arrow means Back
    event.preventDefault();
    const from = Number(event.target.dataset.position);
    const [row, column] = [Math.floor(from / columns) + step[0], (from % columns) + step[1]];
    const to = row * columns + column;
    if (column >= 0 && column < columns && to >= 0 && to < size) {
      event.target.parentNode.children[to].focus();
    }
  });
  return select;
}

async function drawHeatMaps(host) {
  const data = JSON.parse(await (await unpack(host.dataset.packed)).text());
  const cells = readWindow(data);
  const columns = data.expected[0].length;
  if (!cells.length || host.firstChild) return;
  const values = makeScale(VALUE_SCALE, cells.flatMap((c) => [c.expected, c.actual].map(toNumber)));
  const errors = makeScale(ERROR_SCALE, cells.filter((c) => c.wrong).map((c) => c.error), Math.log);
  const width = 1 + Math.max(...cells.flatMap((cell) => cell.labels.map((text) => text.length)));
  const fits = columns * width * DIGIT_WIDTH <= Math.min(MAP_WIDTH, host.clientWidth);
  const labels = (map) => (fits ? cells.map((c) => c.labels[map]) : null);
  const side = (key) => (node, cell) => values.paint(node, toNumber(cell[key]));
  const maps = [
    drawMap("Expected (native Paddle)", cells, columns, labels(0), side("expected")),
    drawMap("Actual", cells, columns, labels(1), side("actual")),
    drawMap("Error", cells, columns, labels(2), (node, cell) => {
      node.classList.add(cell.wrong ? "wrong" : "right");
      if (cell.wrong) errors.paint(node, cell.error);
    }),
  ];
  [values, values, errors].forEach((scale, i) => maps[i].append(scale.legend()));
  maps[2].lastChild.append(make("i", "swatch right"), "within tolerance");

  const [first, last] = [cells[0].index, cells.at(-1).index];
  const region = first.map((start, axis) => (start === last[axis] ? start : `${start}:${last[axis] + 1}`));
  const readout = make("p", "readout");
  readout.setAttribute("aria-live", "polite");
  host.style.setProperty("--label", `${Math.max(width, 8)}ch`);
  host.append(...maps, readout);
  const select = makeSelectable(host, [...host.querySelectorAll(".grid")], columns, (position) => {
    const { index, expected, actual, error, allowed } = cells[position];
    const [over, limit] = apart(error, allowed);
    readout.textContent = `Showing [${region.join(", ")}]. At [${index.join(", ")}]: expected ` +
      `${expected}, actual ${actual}, error ${over}, allowed ${limit}`;
  });
  select(Math.max(0, cells.findIndex((cell) => String(cell.index) === String(data.worst))));
}

document.addEventListener("toggle", ({ target }) => {
  const host = target.matches(".finding[open]") && target.querySelector(".heat:empty");
  if (host) drawHeatMaps(host);
}, true);
