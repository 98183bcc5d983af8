// The address is #TARGET?FILTERS. Its target is the open finding, or a section.
// A history entry also keeps the reader's place: what is at the top, and which folds are open.

const folds = all("details:not(.finding)");
const marks = all("header, h2, .line, .row"); // heights above the screen are only estimates
const unknown = document.getElementById("unknown");
let typingIn = null; // the field whose further keystrokes need no entry of their own
let placeTimer, scrollFrame;

function parseAddress(hash) {
  const [, target, query] = /^#?([^?]*)\??(.*)$/.exec(hash);
  return { target, given: Object.fromEntries(new URLSearchParams(query)) };
}

function addressOf(target, filters = readFilters()) {
  const query = String(new URLSearchParams(Object.entries(filters).filter(([, value]) => value)));
  return `#${target}${query && `?${query}`}`;
}

function keepPlace() {
  clearTimeout(placeTimer);
  const open = folds.flatMap((fold, index) => (fold.open ? [index] : []));
  const mark = marks.findIndex((node) =>
    !node.closest(".list:is(details):not([open]) > .line") && node.getBoundingClientRect().bottom > 0);
  const top = marks.at(mark).getBoundingClientRect().top;
  history.replaceState({ mark, top, open, marks: marks.length }, "");
}

// Again for a few frames, as the lines that come into view take their real heights.
function settle(scroll, frames = 3) {
  cancelAnimationFrame(scrollFrame);
  scroll();
  if (frames) scrollFrame = requestAnimationFrame(() => settle(scroll, frames - 1));
}

function keepPlaceSoon() {
  clearTimeout(placeTimer);
  placeTimer = setTimeout(keepPlace, 150);
}

function push(address) {
  keepPlace();
  typingIn = null;
  if (address !== (location.hash || "#")) history.pushState(null, "", address);
}

function openOnly(finding) {
  for (const { node } of findings) node.open = node === finding;
}

// Returns a sentence for each value that this report does not have.
function setFilters(given) {
  for (const control of controls) control.value = given[control.name] ?? "";
  const lacking = controls.filter((control) => control.selectedIndex < 0);
  for (const control of lacking) control.value = "";
  applyFilters();
  return lacking.map(({ name }) => `This report has no ${name} "${given[name]}", so that filter is off.`);
}

function showAddress(place) {
  const { target, given } = parseAddress(location.hash);
  const node = document.getElementById(target);
  const lacking = setFilters(given);
  if (target && !node) {
    const id = target.replace(/^finding-/, "");
    lacking.push(`This report has no finding "${id}". The link may be from another run.`);
  }
  unknown.lastChild.textContent = lacking.join(" ");
  unknown.hidden = !lacking.length;
  if (node?.matches(".finding[hidden]")) {
    setFilters({});
    history.replaceState(null, "", addressOf(target));
  }
  openOnly(node);
  measureBar();
  if (place?.marks === marks.length) { // else a new report has taken the old one's place
    folds.forEach((fold, index) => (fold.open = place.open.includes(index)));
    return settle(() => scrollBy(0, marks.at(place.mark).getBoundingClientRect().top - place.top));
  }
  for (let fold = node?.closest("details"); fold; fold = fold.parentNode.closest("details")) {
    fold.open = true;
  }
  if (lacking.length) return settle(() => unknown.scrollIntoView());
  settle(() => {
    (node?.closest(".line") ?? node)?.scrollIntoView(); // with its cause, if both fit
    if (node?.getBoundingClientRect().top > innerHeight / 2) node.scrollIntoView();
  });
  node?.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

function filtersChanged(control) {
  const finding = document.querySelector(".finding[open]");
  if (typingIn !== control) push(addressOf(finding?.id ?? ""));
  typingIn = control.matches("input") ? control : null;
  applyFilters();
  if (finding?.hidden) finding.open = false;
  unknown.hidden = true;
  history.replaceState(null, "", addressOf(finding?.open ? finding.id : ""));
  keepPlaceSoon();
}

// One finding is open at a time. The one that was clicked stays where it is on the screen.
function findingToggled(finding) {
  if (finding.open === (parseAddress(location.hash).target === finding.id)) return;
  const before = finding.getBoundingClientRect().top;
  push(addressOf(finding.open ? finding.id : ""));
  openOnly(finding.open ? finding : null);
  unknown.hidden = true;
  scrollBy(0, finding.getBoundingClientRect().top - before);
}

form.addEventListener("input", ({ target }) => filtersChanged(target));
document.getElementById("clear").addEventListener("click", ({ target }) => {
  form.reset();
  filtersChanged(target);
});
document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".finding")) findingToggled(target);
  keepPlaceSoon();
}, true);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { target, given } = parseAddress(link.hash);
  push(addressOf(target, { ...readFilters(), ...given }));
  showAddress(null);
});
addEventListener("popstate", () => {
  clearTimeout(placeTimer);
  typingIn = null;
  showAddress(history.state);
});
addEventListener("scroll", keepPlaceSoon);
history.scrollRestoration = "manual";
showAddress(history.state);
