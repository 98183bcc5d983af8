"use strict";
// What a reader takes away: copied text, a link to a finding, and its files.

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).blob();
}

async function download(link) {
  const files = await unpack(document.getElementById("files").dataset.packed);
  const [start, end] = link.dataset.span.split(",").map(Number);
  const saver = document.createElement("a");
  saver.href = URL.createObjectURL(files.slice(start, end, "application/octet-stream"));
  saver.download = link.pathname.split("/").pop();
  saver.click();
}

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP has no clipboard.
    const field = document.createElement("textarea");
    field.value = text;
    button.after(field);
    field.select();
    if (!document.execCommand("copy")) return; // it stays selected, to be copied by hand
    field.remove();
    button.focus();
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches(".copy.link")) {
    copy(target, new URL(`#${target.closest(".finding").id}`, location.href).href);
  } else if (target.matches(".copy")) {
    copy(target, target.closest(".copyable").querySelector("pre").textContent);
  } else if (target.matches("a[data-span]")) {
    event.preventDefault();
    download(target);
  }
});
