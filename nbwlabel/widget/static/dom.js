// Building elements. A string always becomes a text node, so users' text can never become markup.

/** An HTML element, as in h("button.quiet", { onclick }, "Undo"). */
export function h(selector, attributes, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes, ...children) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, attributes, children);
}

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  element.append(...present(children));
  return set(element, attributes ?? {});
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}

/** Set attributes, listeners and styles. Null removes an attribute. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
    else if (value == null) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

/** Replace an element's children. Focus stays in the widget, because the keys would stop working. */
export function fill(parent, ...children) {
  const wanted = present(children);
  const now = parent.childNodes;
  // Children that stay are left alone, so that one more tab does not lay out a hundred again.
  if ([...now].every((child, place) => child === wanted[place])) {
    parent.append(...wanted.slice(now.length));
    return;
  }
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  if (focused) focusWidget(parent);
  parent.replaceChildren(...wanted);
  if (focused?.isConnected) focused.focus({ preventScroll: true });
}

export function focusWidget(inside) {
  inside.closest(".nbw")?.focus({ preventScroll: true });
}

/** A function that refills an element only when the value that it depicts has changed. */
export function redrawing(parent, draw) {
  let drawn;
  return (value) => {
    const signature = JSON.stringify(value);
    if (signature !== drawn) fill(parent, draw(value));
    drawn = signature;
  };
}

export function button(selector, content, onclick, attributes = {}) {
  return h(`button${selector}`, { type: "button", onclick, ...attributes }, content);
}

/** A button that ignores the second half of a double click, which would act on the next sample. */
export function firmButton(selector, content, action, attributes) {
  return button(selector, content, (event) => event.detail > 1 || action(), attributes);
}

/** A button that stays pressed. */
export function toggle(content, onchange, attributes = {}) {
  const element = button(".quiet", content, flip, { "aria-pressed": false, ...attributes });
  function flip() {
    const pressed = element.ariaPressed !== "true";
    element.ariaPressed = pressed;
    onchange(pressed);
  }
  return element;
}

/** A placeholder that shows what a promise resolves to, or why it failed. */
export function later(promise, waiting = "Working…") {
  const element = h("div", { "aria-busy": true }, h("p.waiting", {}, waiting));
  promise
    .catch((error) => h("p.warning", { role: "alert" }, error.message))
    .then((content) => fill(set(element, { "aria-busy": null }), content));
  return element;
}

/** Scroll a box, but never the notebook around it, until its child is in view. */
export async function revealIn(box, child) {
  await new Promise(requestAnimationFrame);
  if (!child?.isConnected) return;
  const [outer, inner] = [box.getBoundingClientRect(), child.getBoundingClientRect()];
  box.scrollLeft += Math.min(inner.left - outer.left, 0) + Math.max(inner.right - outer.right, 0);
  box.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
}

export function saveFile(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
