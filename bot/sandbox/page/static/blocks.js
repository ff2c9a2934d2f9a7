// Block Kit. `where` names the message or view that a click belongs to.

import { el } from "./dom.js";
import { perform } from "./store.js";
import { markdown, mrkdwn } from "./text.js";

const words = (text) => (text.type === "mrkdwn" ? mrkdwn(text.text) : text.text);

const styled = (span) => (span.style?.bold ? el("strong", {}, span.text) : span.text);

const BLOCKS = {
  markdown: (block) => el("div", { class: "markdown" }, markdown(block.tree)),
  header: (block) => el("h3", {}, block.text.text),
  divider: () => el("hr"),
  context: (block) => el("div", { class: "context" }, block.elements.map((each) => el("span", {}, words(each)))),
  actions: (block, where) => el("div", { class: "actions" }, block.elements.map((each) => button(each, block, where))),
  rich_text: (block) =>
    block.elements.map((part) =>
      el(part.type === "rich_text_quote" ? "blockquote" : "pre", {}, part.elements.map(styled)),
    ),
  section: (block, where) =>
    el(
      "div",
      { class: "section" },
      block.text && el("div", {}, words(block.text)),
      block.fields && el("div", { class: "fields" }, block.fields.map((field) => el("div", {}, words(field)))),
      block.accessory && button(block.accessory, block, where),
    ),
  input: (block) =>
    el(
      "fieldset",
      { "data-block": block.block_id },
      el("legend", {}, block.label.text, block.optional && el("small", {}, " (optional)")),
      control(block),
      block.hint && el("div", { class: "context" }, block.hint.text),
      el("div", { class: "error", role: "alert" }),
    ),
};

export function drawBlocks(blocks, where) {
  const draw = (block) => BLOCKS[block.type]?.(block, where) ?? el("div", { class: "context" }, `[${block.type}]`);
  return el("div", { class: "blocks" }, blocks.map(draw));
}

export function valuesIn(form) {
  const entries = [...form.querySelectorAll("fieldset")].map((field) => {
    const ticked = [...field.querySelectorAll("input:checked")].map((input) => input.value);
    if (field.querySelector("[type=checkbox]")) return [field.dataset.block, ticked];
    if (field.querySelector("[type=radio]")) return [field.dataset.block, ticked[0] ?? null];
    return [field.dataset.block, field.querySelector("input, textarea, select").value];
  });
  return Object.fromEntries(entries);
}

function overflow(element, block, where) {
  const choices = element.options.map((option) => button({ ...option, action_id: element.action_id }, block, where));
  const label = element.placeholder?.text;
  return el("details", { class: "overflow" }, el("summary", { "aria-label": label ?? "More" }, label ?? "⋯"), choices);
}

function button(element, block, where) {
  if (element.options) return overflow(element, block, where);
  const onclick = () => perform("click", { ...where, block: block.block_id, action: element.action_id, value: element.value });
  const identity = [where.surface, element.action_id, element.value].join(" ");
  return el("button", { type: "button", class: element.style, "data-control": identity, onclick }, element.text.text);
}

function control({ element, label, block_id: name }) {
  const chosen = (element.initial_options ?? [element.initial_option]).map((option) => option?.value);
  if (element.type === "static_select") {
    const options = element.options.map(({ value, text }) =>
      el("option", { value, selected: chosen.includes(value) }, text.text),
    );
    return el("select", { "aria-label": label.text }, el("option"), options);
  }
  if (element.options) {
    const type = element.type === "radio_buttons" ? "radio" : "checkbox";
    const choice = ({ value, text }) =>
      el("label", {}, el("input", { type, name, value, checked: chosen.includes(value) }), text.text);
    return el("div", { class: "choices" }, element.options.map(choice));
  }
  if (element.type === "timepicker") return el("input", { type: "time", "aria-label": label.text, value: element.initial_time ?? "" });
  const value = element.initial_value ?? "";
  if (!element.multiline) return el("input", { "aria-label": label.text, value });
  const rows = Math.min(14, Math.max(3, value.split("\n").length + Math.floor(value.length / 90)));
  return el("textarea", { "aria-label": label.text, rows }, value);
}
