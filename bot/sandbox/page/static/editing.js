// The dialog in which a person edits a message of their own.

import { el } from "./dom.js";
import { perform } from "./store.js";
import { fromWire, toWire } from "./text.js";

// It is outside the list of messages, so a redraw cannot take what is being typed.
export function editMessage(message) {
  const before = fromWire(message.text ?? "");
  const input = el("textarea", { rows: 3, required: true, "aria-label": "Your message", onkeydown }, before);
  const form = el(
    "form",
    { onsubmit },
    el("header", {}, el("h2", {}, "Edit message")),
    el("div", { class: "scroll" }, input),
    el(
      "footer",
      {},
      el("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      el("button", { class: "primary" }, "Save"),
    ),
  );
  const dialog = el("dialog", { class: "editing", "aria-label": "Edit message", onclose: () => dialog.remove() }, form);

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const edit = { channel: message.channel, surface: message.ts, text: toWire(input.value.trim()) };
    if (input.value === before || (await perform("edit", edit))) dialog.close();
  }

  document.body.append(dialog);
  dialog.showModal();
  input.setSelectionRange(before.length, before.length);
}
