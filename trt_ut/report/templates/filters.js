// Which findings, ops and cases the filters leave, and how many.

const form = document.getElementById("filters");
const controls = [...form.querySelectorAll("[name]")];
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const distinct = (items, key) => [...new Set(items.map((item) => item[key]))];
const digits = (number) => number.toLocaleString("en");
const partOf = (part, whole) => (part < whole ? `${digits(part)} of ${digits(whole)}` : digits(whole));
const counted = (part, whole, noun) => `${partOf(part, whole)} ${noun}${whole === 1 ? "" : "s"}`;

function casesIn(cell, outcome, count, node) {
  const [precision, mode] = cell.split("/");
  return { precision, mode, outcome, count, node };
}

const findings = all(".finding").map((node) => ({
  ...node.dataset,
  node,
  line: node.closest(".line"),
  list: node.closest(".list").id,
  cases: Object.entries(JSON.parse(node.dataset.cells)).map(([cell, count]) =>
    casesIn(cell, node.dataset.outcome, count)),
}));
const rows = all(".row").map((node) => ({
  ...node.dataset,
  node,
  findings: findings.filter((f) => (f.target ?? f.op) === node.dataset.op && f.backend === node.dataset.backend),
  cases: all(".cell .chip", node).map((chip) =>
    casesIn(chip.parentNode.dataset.cell, chip.lastChild.data.trim(), parseInt(chip.textContent), chip)),
}));

// A pattern as --op takes it: *, ?, [abc] and [!abc].
function patternOf(text) {
  const source = text.replace(/\[(!?)(\]?[^\]]*)\]|\*+|\W/g, (token, not, set) => {
    if (set) return `[${not ? "^" : ""}${set.replace(/[\\\]^]/g, "\\$&")}]`;
    return token[0] === "*" ? ".*" : token === "?" ? "." : token.replace(/\W/g, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    return /(?!)/; // a range that runs backwards
  }
}

// A word that matches no op is taken to be half typed, and stands for the ops that start so.
const opNames = [...distinct([...findings, ...rows], "op"), ...distinct(findings, "target")].filter(Boolean);
function patternWhileTyping(text) {
  const whole = patternOf(text);
  if (opNames.some((op) => whole.test(op))) return whole;
  return patternOf(`${text.replace(/\[[^\]]*$/, "")}*`);
}

function textOf(item) {
  const cause = item.line?.querySelector(".what").textContent ?? "";
  return (item.text ??= `${item.node.id} ${cause} ${item.node.textContent}`.toLowerCase());
}

function readFilters() {
  return Object.fromEntries(controls.map((control) => [control.name, control.value]));
}

// The findings and the rows that are left, each with its cases that are.
function narrow(wanted) {
  const split = (text, at) => text.split(at).filter(Boolean);
  const patterns = split(wanted.op, /[\s,]+/).map(patternWhileTyping);
  const words = split(wanted.search.toLowerCase(), /\s+/);
  const has = (item, keys) => keys.every((key) => !wanted[key] || wanted[key] === item[key]);
  const named = (item) => has(item, ["status", "backend"]) &&
    (!patterns.length || [item.op, item.target ?? item.op].some((op) =>
      op === wanted.op || patterns.some((each) => each.test(op))));
  const says = (item) => words.every((word) => textOf(item).includes(word));
  const casesOf = (item) => item.cases.filter((each) => has(each, ["precision", "mode", "outcome"]));
  const anyCase = !(wanted.precision || wanted.mode || wanted.outcome);
  const left = new Map();
  for (const item of [...findings, ...rows].filter(named)) {
    const cases = casesOf(item);
    const byItself = (anyCase || cases.length) && says(item);
    if (byItself || item.findings?.some((finding) => left.has(finding))) left.set(item, cases);
  }
  const leftRows = rows.filter((row) => left.has(row));
  const cases = total(leftRows.flatMap((row) => left.get(row)).map((each) => each.count));
  return { left, ops: distinct(leftRows, "op").length, cases };
}

function showLine(node, own, left) {
  const shown = own.filter((finding) => left.has(finding));
  node.hidden = !shown.length;
  // Older results do not say how a finding's cases are spread.
  const count = ({ cases, count }, kept) =>
    cases[0].count === null ? Number(count) : total(kept.map((each) => each.count));
  const part = total(shown.map((finding) => count(finding, left.get(finding))));
  const whole = total(own.map((finding) => Number(finding.count)));
  node.querySelector(".cases").textContent = part ? counted(part, whole, "case") : "while shrinking";
  const ops = distinct(shown, "op");
  const more = ops.length > 2 ? ` and ${ops.length - 2} more` : "";
  node.querySelector(".op").textContent = ops.length ? ops.slice(0, 2).join(", ") + more : own[0].op;
}

function showFindings(left) {
  for (const finding of findings) showLine(finding.node, [finding], left);
  for (const group of all(".group")) showLine(group, findings.filter((f) => f.line === group), left);
  for (const list of all(".list:has(> .line)")) {
    const lines = all(".line", list);
    const shown = lines.filter((line) => !line.hidden).length;
    list.querySelector(".shown").textContent = partOf(shown, lines.length);
    form.querySelector(`[href="#${list.id}"] span`).textContent = partOf(shown, lines.length);
    list.querySelector(".nothing").hidden = shown > 0;
  }
}

function showRows({ left, ops, cases }) {
  for (const row of rows) {
    row.node.hidden = !left.has(row);
    for (const each of row.cases) each.node.hidden = !left.get(row)?.includes(each);
    for (const link of all("a[data-list]", row.node)) {
      const own = row.findings.filter((each) => each.list === link.dataset.list && left.has(each));
      const [n, { word }] = [distinct(own, "line").length, link.dataset];
      link.textContent = word ? `${n} ${word}` : counted(n, n, "finding");
      link.hidden = !own.length;
    }
  }
  const every = total(rows.flatMap((row) => row.cases).map((each) => each.count));
  const text = `${counted(ops, distinct(rows, "op").length, "op")}, ${counted(cases, every, "case")}`;
  for (const node of all('#ops .shown, nav [href="#ops"]')) node.textContent = text;
  for (const node of all("#ops .matrix")) node.hidden = !ops;
  for (const node of all("#ops .nothing")) node.hidden = ops > 0;
}

// Each choice says what it would leave, with the other filters as they are.
function showChoices(wanted) {
  for (const option of rows.length ? all("option:not([value=''])", form) : []) {
    const { name } = option.parentNode;
    if (!name) continue;
    const { ops, cases } = narrow({ ...wanted, [name]: option.value });
    const [count, noun] = ["status", "backend"].includes(name) ? [ops, "op"] : [cases, "case"];
    option.dataset.word ??= option.textContent;
    option.textContent = option.dataset.word + (option.selected ? "" : ` (${counted(count, count, noun)})`);
  }
}

function applyFilters() {
  const wanted = readFilters();
  const narrowed = narrow(wanted);
  showFindings(narrowed.left);
  showRows(narrowed);
  showChoices(wanted);
  const set = controls.filter((control) => control.value);
  for (const control of controls) control.classList.toggle("set", set.includes(control));
  for (const control of set) control.hidden = false;
  document.getElementById("clear").disabled = !set.length;
  document.getElementById("more").textContent = set.length ? `Filters (${set.length})` : "Filters";
}

form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("more").addEventListener("click", ({ target }) => {
  target.setAttribute("aria-expanded", form.classList.toggle("expanded"));
});

// The bar's height depends on how it wraps, and what is scrolled to must come out below it.
function measureBar() {
  const covers = getComputedStyle(form).position === "sticky" ? form.offsetHeight : 0;
  document.documentElement.style.setProperty("--bar", `${covers}px`);
}
new ResizeObserver(measureBar).observe(form);
