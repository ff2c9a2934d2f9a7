// The box that a person types in: mentions, slash commands and files.

import { el } from "./dom.js";
import { perform, store } from "./store.js";
import { toWire } from "./text.js";

const COMMANDS = ["/research", ...["help", "usage", "memory", "sources", "watch", "coach"].map((word) => `/footnote ${word}`)];

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(",")[1] ?? "" });
    reader.readAsDataURL(file);
  });

// `place()` gives the channel, and the thread if there is one.
export function composer(label, place, onSend) {
  let files = [];
  let draftKey; // whose draft is in the box, and for where
  const drafts = new Map();
  let offered = [];
  let chosen = 0;
  const input = el("textarea", { rows: 1, "aria-label": label, placeholder: label, oninput: offer, onkeydown, onpaste });
  const menu = el("div", { class: "menu", role: "listbox", "aria-label": "Suggestions", hidden: true });
  const tray = el("div", { class: "tray" });
  const picker = el("input", { type: "file", multiple: true, hidden: true, onchange: () => attach(picker.files) });
  const form = el(
    "form",
    { class: "composer", onsubmit: submit, ondrop: drop, ondragover: (event) => event.preventDefault() },
    menu,
    tray,
    picker,
    el("button", { type: "button", class: "quiet", "aria-label": "Attach files", onclick: () => picker.click() }, "+"),
    input,
    el("button", { class: "primary" }, "Send"),
  );

  // Each person has a draft of their own in each channel and thread.
  function showDraft() {
    const key = JSON.stringify([store.user, place()]);
    if (key === draftKey) return;
    if (draftKey) {
      drafts.set(draftKey, [input.value, files]);
      [input.value, files] = drafts.get(key) ?? ["", []];
    }
    draftKey = key;
    attach([]);
    closeMenu();
  }

  function attach(more) {
    files = [...files, ...more];
    picker.value = "";
    const chip = (file) => {
      const onclick = () => {
        files = files.filter((other) => other !== file);
        attach([]);
      };
      return el("button", { type: "button", "aria-label": `Remove ${file.name}`, onclick }, `${file.name} ✕`);
    };
    tray.replaceChildren(...files.map(chip));
  }

  function drop(event) {
    event.preventDefault();
    attach(event.dataTransfer.files);
  }

  // Cells copied from a spreadsheet come as text and as a picture, and the text is what is meant.
  function onpaste(event) {
    const { files: pasted, types } = event.clipboardData;
    if (!pasted.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach(pasted);
  }

  function fragment() {
    return input.value.slice(0, input.selectionStart).match(/^\/[\w ]*$|(?<!\w)@\w*$/)?.[0] ?? "";
  }

  function offer() {
    const typed = fragment().toLowerCase();
    const all = [...(place().thread ? [] : COMMANDS), ...Object.values(store.state.names).map((name) => `@${name}`)];
    const isWhole = all.some((each) => each.toLowerCase() === typed.trim());
    offered = typed && !isWhole ? all.filter((each) => each.toLowerCase().startsWith(typed)) : [];
    choose(0);
  }

  function choose(index) {
    chosen = (index + offered.length) % offered.length;
    menu.hidden = !offered.length;
    const option = (text, n) =>
      el("div", { role: "option", "aria-selected": String(n === chosen), onclick: () => accept(text) }, text);
    menu.replaceChildren(...offered.map(option));
  }

  function closeMenu() {
    offered = [];
    choose(0);
  }

  function accept(text) {
    input.setRangeText(`${text} `, input.selectionStart - fragment().length, input.selectionStart, "end");
    input.focus();
    offer();
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    if (offered.length && ["Enter", "Tab"].includes(event.key)) accept(offered[chosen]);
    else if (offered.length && event.key === "ArrowDown") choose(chosen + 1);
    else if (offered.length && event.key === "ArrowUp") choose(chosen - 1);
    else if (offered.length && event.key === "Escape") closeMenu();
    else if (event.key === "Enter" && !event.shiftKey) form.requestSubmit();
    else return;
    event.preventDefault();
  }

  async function submit(event) {
    event.preventDefault();
    const [typed, sent, from] = [input.value.trim(), files, draftKey];
    if (!typed && !sent.length) return;
    [input.value, files] = ["", []];
    attach([]);
    offer();
    onSend();
    const message = { user: store.user, ...place(), text: toWire(typed), files: await Promise.all(sent.map(encoded)) };
    if (await perform("say", message)) return;
    if (from === draftKey) {
      input.value ||= typed;
      attach(sent);
    } else drafts.set(from, [typed, sent]);
  }

  return { form, input, showDraft };
}
