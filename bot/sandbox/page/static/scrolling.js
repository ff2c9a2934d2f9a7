// Keeps a list of messages at its newest, and opens a long answer at its start.

import { reconcile } from "./dom.js";

const NEAR_END = 80;

// Leaves the list alone if the person has scrolled up.
export function follow(list, items, draw) {
  const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END;
  reconcile(list, items, draw);
  if (wasAtEnd) list.scrollTop = Math.max(list.scrollTop, startOfLatest(list));
}

// A picture has no height until it has loaded, which is after `follow` has scrolled.
export function followPictures(list) {
  const onLoad = ({ target }) => {
    const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight - target.height < NEAR_END;
    if (wasAtEnd && target.closest(".file")) list.scrollTop = Math.max(list.scrollTop, startOfLatest(list));
  };
  list.addEventListener("load", onLoad, { capture: true });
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
