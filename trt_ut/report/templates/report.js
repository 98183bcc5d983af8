// In the order of each item's data-facets.
const FACETS = ["status", "backend", "precision", "mode", "outcome"];
const filters = document.getElementById("filters");
const texts = new WeakMap();

function textOf(item) {
  if (!texts.has(item)) texts.set(item, item.textContent.toLowerCase());
  return texts.get(item);
}

function applyFilters() {
  const wanted = FACETS.map((name) => filters.elements[name].value);
  const words = filters.elements.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const section of document.querySelectorAll(".filtered")) {
    const items = [...section.querySelectorAll("[data-facets]")];
    for (const item of items) {
      const facets = JSON.parse(item.dataset.facets);
      const fits = facets.some((facet) => wanted.every((value, i) => !value || value === facet[i]));
      item.hidden = !(fits && words.every((word) => textOf(item).includes(word)));
    }
    const shown = items.filter((item) => !item.hidden).length;
    section.querySelector(".shown").textContent =
      shown < items.length ? `${shown} of ${items.length}` : shown;
    section.querySelector(".nothing").hidden = shown > 0;
  }
}

function drawOnce(finding) {
  const host = finding.querySelector(".heat:empty");
  if (!host) return;
  textOf(finding); // before the maps add their numbers to its text
  drawHeatMaps(host);
}

function reveal(hash) {
  const finding = document.getElementById(hash.slice(1));
  if (!finding?.matches(".finding")) return;
  if (finding.hidden) {
    filters.reset();
    applyFilters();
  }
  finding.open = true;
  drawOnce(finding);
  finding.scrollIntoView();
}

async function copy(button) {
  const source = button.closest(".copyable").querySelector("pre");
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(source);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

filters?.addEventListener("input", applyFilters);
filters?.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("toggle", ({ target }) => target.open && drawOnce(target), true);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.matches("a[href^='#']")) reveal(target.hash);
});
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("pageshow", () => filters && applyFilters()); // a browser may restore the form
document.querySelectorAll(".finding[open]").forEach(drawOnce);
reveal(location.hash);
