// Lays out the workspace. The address holds the place: #CHANNEL, #CHANNEL/THREAD or #home.

import { drawBlocks } from "./blocks.js";
import { composer } from "./composer.js";
import { byId, el, reconcile } from "./dom.js";
import { BOT, drawMessage } from "./messages.js";
import { showModal } from "./modal.js";
import { follow, followPictures, showLatest } from "./scrolling.js";
import { connect, perform, store } from "./store.js";
import { toWire } from "./text.js";

const HELP_LOOP =
  "Ask with no mention. If Footnote calls Bob, switch to him and reply in the thread; if it is wrong, press 👎. " +
  "Then approve the card in Bob's DM, and ask again anywhere.";
const HELP_WITHOUT_MODEL =
  "Answering with no mention needs a capable model. Until then, choose Save as an answer on Bob's reply below, " +
  "switch to him, approve the card in his DM, and ask again.";
const labelOf = (channel) => `# ${channel.name}${channel.private ? " (private)" : ""}`;
let sentAfter = null; // a thread that starts after this opens by itself once it has a reply
let hasRendered = false;

const expectReply = () => (sentAfter = store.state.messages.at(-1)?.ts ?? "0");
const inChannel = composer("Message", () => ({ channel: place().channel.id }), expectReply);
const inThread = composer("Reply", () => ({ channel: place().channel.id, thread: place().thread }), () => {
  byId("replies").scrollTop = byId("replies").scrollHeight;
});
document.querySelector("main").append(inChannel.form);
byId("thread").append(inThread.form);

function place() {
  const [id, thread] = location.hash.slice(1).split("/");
  const { channels } = store.state;
  const sameKind = channels.find((each) => each.direct === id.startsWith("D"));
  const channel = channels.find((each) => each.id === id);
  return { isHome: id === "home", channel: channel ?? sameKind, thread: channel && thread };
}

function render() {
  if (store.state?.user !== store.user) return;
  const { messages, home, modal } = store.state;
  const { isHome, channel, thread } = place();
  const here = messages.filter((message) => message.channel === channel.id);
  const isTop = (m) => !m.thread_ts || m.thread_ts === m.ts || m.subtype === "thread_broadcast";
  const answered = sentAfter && here.find((message) => message.ts > sentAfter && message.reply_count);
  if (answered) {
    sentAfter = null;
    location.hash = `${channel.id}/${answered.ts}`;
  }

  renderSidebar(isHome ? "home" : channel.id);
  renderBanner();
  inChannel.showDraft();
  inThread.showDraft();
  byId("title").textContent = isHome ? "Home" : channel.direct ? "Footnote" : labelOf(channel);
  inChannel.input.placeholder = channel.direct ? "Message Footnote" : channel.is_heard ? "Ask a question" : "Ask @Footnote, or type /research";
  byId("home").hidden = !isHome;
  byId("feed").hidden = inChannel.form.hidden = isHome;
  byId("thread").hidden = !thread;
  reconcile(byId("home"), home ? [home] : [], (view) => drawBlocks(view.blocks, { surface: view.id }));
  follow(byId("feed"), [channel, ...here.filter(isTop)], (item) =>
    item.ts ? drawMessage(item, { inThread: false }) : drawWelcome(item),
  );
  const replies = here.filter((message) => thread && [message.ts, message.thread_ts].includes(thread));
  follow(byId("replies"), replies, (message) => drawMessage(message, { inThread: true }));
  showModal(modal);
  if (!hasRendered) focusComposer();
  hasRendered = true;
}

function focusComposer() {
  if (!store.state.modal) (place().thread ? inThread : inChannel).input.focus();
}

function renderSidebar(current) {
  const { channels, names, model } = store.state;
  const places = [
    ...channels.map((each) => ({ id: each.id, label: each.direct ? "DM Footnote" : labelOf(each) })),
    { id: "home", label: "Home" },
  ];
  reconcile(byId("places"), places, ({ id, label }) => el("a", { href: `#${id}` }, label));
  for (const each of byId("places").children) each.ariaCurrent = each.hash === `#${current}` ? "page" : null;
  const people = Object.entries(names).filter(([id]) => id !== BOT);
  reconcile(byId("person"), people, ([value, name]) => el("option", { value }, name));
  byId("person").value = store.user;
  byId("about").textContent = `Model: ${model.name}\nSearch: ${model.search}`;
}

function renderBanner() {
  const { model } = store.state;
  byId("banner").hidden = !model.text;
  reconcile(byId("banner"), [model], ({ text, detail, button, progress }) =>
    el(
      "div",
      {},
      detail ? el("details", {}, el("summary", {}, text), detail) : el("span", {}, text),
      button && el("button", { class: "primary", onclick: () => perform("model") }, button),
      progress !== undefined && el("progress", { value: progress || null, "aria-label": "Progress" }),
    ),
  );
}

function suggestions(channel) {
  if (channel.is_heard) return ["How much may a hotel cost?", "Where can visitors park?", "The office is closed on Friday."];
  if (channel.is_help) return ["How do I connect to the printer?"];
  if (channel.purpose) return ["Catch me up on this channel"];
  return [
    "15% of 1,250.50",
    ...(store.state.has_examples ? ["How much may a hotel cost?", "Has anyone seen SQLSTATE 53200?"] : []),
    "How does Footnote check citations?",
    "What did we decide in #launch about the launch date?",
    "help",
  ];
}

function drawWelcome(channel) {
  const suggestion = (question) => {
    const onclick = () => {
      expectReply();
      const text = toWire(channel.direct || channel.is_heard ? question : `@Footnote ${question}`);
      perform("say", { channel: channel.id, text, files: [] });
    };
    return el("button", { onclick }, question);
  };
  const usual = channel.direct ? "Only you and Footnote can read this." : "Mention @Footnote, and it answers in a thread.";
  const how = channel.is_heard ? HELP_LOOP : channel.is_help ? HELP_WITHOUT_MODEL : usual;
  return el("div", { class: "welcome" }, el("p", {}, `${channel.purpose} ${how} Try:`.trim()), el("div", { class: "actions" }, suggestions(channel).map(suggestion)));
}

function closeThread() {
  location.hash = place().channel.id;
  inChannel.input.focus();
}

function arrive() {
  if (location.hash === "#home") perform("home");
  render();
  [byId("feed"), byId("replies")].forEach(showLatest);
  // A thread that opens by itself must not take the keys from someone who is typing beside it.
  const isTyping = document.activeElement === inChannel.input && inChannel.input.checkVisibility();
  if (store.state && !isTyping) focusComposer();
}

byId("close-thread").addEventListener("click", closeThread);
byId("person").addEventListener("change", ({ target }) => {
  sessionStorage.setItem("user", (store.user = target.value));
  connect(render);
  if (location.hash === "#home") perform("home");
});
addEventListener("hashchange", () => {
  if (store.state?.modal) perform("close");
  arrive();
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !byId("modal").open && place().thread) closeThread();
});
connect(render);
arrive();
for (const id of ["feed", "replies"]) followPictures(byId(id));
