// Text only ever enters the page as text nodes.

export function el(tag, props = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const byId = (id) => document.getElementById(id);

export function link(href, children) {
  const permalink = href.match(/^http:\/\/127\.0\.0\.1:\d+\/archives\/(\w+)\/p(\d+)(\d{6})(?:\?thread_ts=([\d.]+).*)?$/);
  if (permalink) return el("a", { href: `#${permalink[1]}/${permalink[4] ?? `${permalink[2]}.${permalink[3]}`}` }, children);
  if (!/^(https?|mailto):/i.test(href)) return el("span", {}, children);
  return el("a", { href, target: "_blank", rel: "noreferrer" }, children);
}

// Redraws only what changed, so that focus, selection and typing survive an update.
// A control that is redrawn keeps the focus if it has the same `data-control`.
export function reconcile(parent, items, draw) {
  const focused = document.activeElement;
  const old = new Map([...parent.children].map((node) => [node.drawnFrom, node]));
  const wanted = items.map((item) => {
    const key = JSON.stringify(item);
    return old.get(key) ?? Object.assign(draw(item), { drawnFrom: key });
  });
  const kept = new Set(wanted);
  for (const node of old.values()) if (!kept.has(node)) node.remove();
  wanted.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  if (focused?.dataset.control && !focused.isConnected) {
    const controls = [...parent.querySelectorAll("[data-control]")];
    controls.find((each) => each.dataset.control === focused.dataset.control)?.focus({ preventScroll: true });
  }
}
