// The workspace as the server last sent it, and the way to act on it.

import { byId } from "./dom.js";

export const store = { user: sessionStorage.getItem("user") ?? "UALICE", state: null };
let socket;
let toastTimer;

export function connect(onChange) {
  const previous = socket;
  const mine = (socket = new WebSocket(`ws://${location.host}/page/live?user=${store.user}`));
  previous?.close();
  mine.onmessage = ({ data }) => {
    if (socket !== mine) return;
    store.state = JSON.parse(data);
    onChange();
  };
  mine.onclose = () => {
    if (socket !== mine) return;
    toast("The sandbox has stopped. Start it again with “make run”.");
    setTimeout(() => socket === mine && connect(onChange), 2000);
  };
}

// Resolves to null if it did not go through, after saying why.
export async function perform(what, details = {}) {
  try {
    const body = JSON.stringify({ user: store.user, ...details });
    const response = await fetch(`/page/do/${what}`, { method: "POST", body });
    const reply = response.ok ? await response.json() : { error: await response.text() };
    if (!reply.error) return reply;
    toast(reply.error);
  } catch {
    toast("The sandbox cannot be reached.");
  }
  return null;
}

export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), Math.max(4000, 60 * text.length));
}
