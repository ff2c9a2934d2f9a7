// The modal on top of the person's stack.

import { drawBlocks, valuesIn } from "./blocks.js";
import { byId, el, reconcile } from "./dom.js";
import { perform } from "./store.js";

const dialog = byId("modal");
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  perform("close");
});

export function showModal(view) {
  reconcile(dialog, view ? [view] : [], draw);
  if (view && !dialog.open) dialog.showModal();
  if (!view) dialog.close();
}

function draw(view) {
  async function onsubmit(event) {
    event.preventDefault();
    const form = event.target;
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const reply = await perform("submit", { surface: view.id, values: valuesIn(form) });
    // A form that was accepted stays busy until it is closed or replaced.
    if (!reply || Object.keys(reply.errors).length) form.ariaBusy = null;
    else setTimeout(() => (form.ariaBusy = null), 1000);
    for (const field of form.querySelectorAll("fieldset")) {
      field.querySelector(".error").textContent = reply?.errors[field.dataset.block] ?? "";
    }
    form.querySelector(".error:not(:empty)")?.scrollIntoView({ block: "nearest" });
  }

  return el(
    "form",
    { onsubmit },
    el("header", {}, el("h2", { id: "modal-title" }, view.title.text)),
    el("div", { class: "scroll" }, drawBlocks(view.blocks, { surface: view.id })),
    el(
      "footer",
      {},
      el("button", { type: "button", onclick: () => perform("close") }, view.close?.text ?? "Close"),
      view.submit && el("button", { class: "primary" }, view.submit.text),
    ),
  );
}
