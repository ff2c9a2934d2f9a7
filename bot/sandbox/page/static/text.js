// Slack's wire text and mrkdwn, in both directions.

import { el, link } from "./dom.js";
import { store } from "./store.js";

const decode = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const TOKEN = /```\n?([^]+?)\n?```\n?|<(!date\^[^<>|]+|[^<>|\s]+)(?:\|([^<>]*))?>|`([^`\n]+)`|(?<![\w*])\*(\S(?:[^*\n]*\S)?)\*(?![\w*])/g;
const DATE_STYLES = {
  date: { dateStyle: "long" },
  date_long: { dateStyle: "full" },
  date_num: { dateStyle: "short" },
  date_short: { dateStyle: "medium" },
  time: { timeStyle: "short" },
  time_secs: { timeStyle: "medium" },
};

export function mrkdwn(text) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const [whole, block, target, label, code, bold] = match;
    parts.push(decode(text.slice(done, match.index)));
    if (block) parts.push(el("pre", {}, fromWire(block)));
    else if (code) parts.push(el("code", {}, decode(code)));
    else if (bold) parts.push(el("strong", {}, mrkdwn(bold)));
    else parts.push(token(decode(target), label && decode(label)));
    done = match.index + whole.length;
  }
  return [...parts, decode(text.slice(done))];
}

function token(target, label) {
  const { names, channels } = store.state;
  const id = target.slice(1);
  if (target[0] === "@") return el("span", { class: "mention" }, `@${names[id] ?? id}`);
  if (target[0] === "#") {
    const channel = channels.find((each) => each.id === id);
    return el("a", { class: "mention", href: `#${id}` }, channel?.direct ? "your DM" : `#${channel?.name ?? id}`);
  }
  if (target.startsWith("!date^")) return date(target) ?? label;
  if (target[0] === "!") return label ?? el("span", { class: "mention" }, `@${id}`);
  return link(target, label ?? target);
}

// `!date^SECONDS^FORMAT`, in the reader's time zone. Null for a format that is not known here.
function date(target) {
  const [, seconds, format = ""] = target.split("^");
  const moment = new Date(seconds * 1000);
  const shown = format.replace(/\{(\w+?)(?:_pretty)?\}/g, (whole, name) =>
    name in DATE_STYLES ? moment.toLocaleString([], DATE_STYLES[name]) : whole,
  );
  return shown && !shown.includes("{") && !isNaN(moment) ? el("time", { datetime: moment.toISOString() }, shown) : null;
}

export function markdown(parts) {
  return parts.map((part) => {
    if (typeof part === "string") return part;
    const [tag, attributes, children] = part;
    return tag === "a" ? link(attributes.href, markdown(children)) : el(tag, attributes, markdown(children));
  });
}

export const fromWire = (wire) =>
  decode(wire.replace(/<([^<>|\s]+)(?:\|([^<>]*))?>/g, (_, target, label) => {
    if (target[0] === "@") return `@${store.state.names[target.slice(1)] ?? target.slice(1)}`;
    return target[0] === "#" ? `#${label ?? target.slice(1)}` : target;
  }));

export function toWire(typed) {
  const ids = new Map(Object.entries(store.state.names).map(([id, name]) => [name.toLowerCase(), id]));
  const channels = new Map(store.state.channels.filter((each) => !each.direct).map(({ id, name }) => [name, id]));
  return typed
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/https?:\/\/[^\s|]*[^\s|.,;:!?]|(?<!\w)@(\w+)|(?<!\w)#([\w-]+)/g, (whole, name, channel) => {
      if (channel) return channels.has(channel) ? `<#${channels.get(channel)}|${channel}>` : whole;
      if (!name) return `<${whole}>`;
      return ids.has(name.toLowerCase()) ? `<@${ids.get(name.toLowerCase())}>` : whole;
    });
}
