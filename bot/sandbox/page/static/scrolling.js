// Keeps a list of messages at its newest, and opens a long answer at its start.

import { reconcile } from "./dom.js";

const NEAR_END = 80;

// Leaves the list alone if the person has scrolled up.
export function follow(list, items, draw) {
  const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END;
  reconcile(list, items, draw);
  if (wasAtEnd) list.scrollTop = Math.max(list.scrollTop, startOfLatest(list));
}

export function showLatest(list) {
  list.scrollTop = startOfLatest(list);
}

// An answer may run over several messages. The browser stops a scroll at the list's end.
function startOfLatest(list) {
  let first = list.lastElementChild;
  while (first?.hasAttribute("data-continues") && first.previousElementSibling) first = first.previousElementSibling;
  return first ? list.scrollTop + first.getBoundingClientRect().top - list.getBoundingClientRect().top : 0;
}
