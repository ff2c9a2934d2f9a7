// One message, in a channel or in a thread.

import { drawBlocks } from "./blocks.js";
import { el } from "./dom.js";
import { editMessage } from "./editing.js";
import { perform, store } from "./store.js";
import { mrkdwn } from "./text.js";

export const BOT = "UFOOTNOTE";
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const EMOJI = { eyes: "👀" };

export function drawMessage(message, { inThread }) {
  const user = message.user ?? BOT;
  const name = store.state.names[user] ?? user;
  const where = { channel: message.channel, surface: message.ts };
  const href = `#${message.channel}/${message.thread_ts ?? message.ts}`;
  const sent = new Date(message.ts * 1000);
  const day = sent.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  const time = sent.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
  const replies = !inThread && message.reply_count;
  return el(
    "article",
    { class: message.visible_to ? "message private" : "message", "data-continues": user === BOT && continuesAnswer(message) },
    user === BOT
      ? el("img", { class: "avatar", src: "/page/static/icon.svg", alt: "" })
      : el("div", { class: `avatar ${user}`, "aria-hidden": "true" }, name[0]),
    el(
      "div",
      { class: "body" },
      el(
        "div",
        { class: "byline" },
        el("strong", {}, name),
        user === BOT && el("span", { class: "tag" }, "app"),
        el("time", {}, time),
        message.edited && user !== BOT && el("span", {}, "(edited)"),
        message.visible_to && el("span", {}, "Only visible to you"),
      ),
      message.blocks.length ? drawBlocks(message.blocks, where) : el("div", { class: "text" }, mrkdwn(message.text ?? "")),
      (message.files ?? []).map(drawFile),
      (message.reactions ?? []).map((each) => el("span", { class: "reaction" }, `${EMOJI[each.name] ?? each.name} ${each.count}`)),
      replies ? el("a", { class: "replies", href, "data-control": `${message.ts} replies` }, `${replies} ${replies === 1 ? "reply" : "replies"}`) : null,
    ),
    !message.visible_to &&
      el(
        "div",
        { class: "tools" },
        !inThread && el("a", { href, "data-control": `${message.ts} reply` }, "Reply"),
        message.is_own &&
          el("button", { class: "quiet", "data-control": `${message.ts} edit`, onclick: () => editMessage(message) }, "Edit message"),
        el("button", { class: "quiet", "data-control": `${message.ts} check`, onclick: () => perform("check_this", where) }, "Check this"),
        el("button", { class: "quiet", "data-control": `${message.ts} save`, onclick: () => perform("save_answer", where) }, "Save as an answer"),
      ),
  );
}

// A later part of a long answer, or a file that goes with one.
const continuesAnswer = ({ files, metadata }) => Boolean(files) || /\/reply\/[1-9]|\/file\//.test(metadata?.event_payload.key);

function drawFile({ id, name, mimetype, size }) {
  const href = `/page/files/${id}`;
  const label = [name, el("small", {}, ` ${Math.ceil(size / 1000)} kB`)];
  const link = el("a", { class: "file", href, download: name }, label);
  if (!PICTURES.includes(mimetype)) return link;
  const onerror = () => picture.replaceWith(link);
  const picture = el("a", { class: "file", href, target: "_blank" }, el("img", { src: href, alt: name, onerror }));
  return picture;
}
