// A row of tabs that scrolls sideways when there are many.

import { button, fill, h, redrawing, revealIn, set } from "./dom.js";

export class Tabs {
  #tabs = new Map();

  /** `draw` makes a tab's content from its item, which has an `id` and a `name`. */
  constructor(selector, name, onpick, draw = (item) => item.name) {
    Object.assign(this, { onpick, draw });
    const onkeydown = (event) => this.#onKey(event);
    this.element = h(`div.tabs${selector}`, { role: "tablist", "aria-label": name, onkeydown });
  }

  show(items, selected) {
    this.#tabs = new Map(items.map(({ id }) => [id, this.#tabs.get(id) ?? this.#create(id)]));
    for (const item of items) {
      const { element, redraw } = this.#tabs.get(item.id);
      redraw(item);
      set(element, { "aria-selected": item.id === selected, tabindex: item.id === selected ? 0 : -1 });
    }
    fill(
      this.element,
      [...this.#tabs.values()].map((tab) => tab.element),
    );
    revealIn(this.element, this.#tabs.get(selected)?.element);
  }

  #create(id) {
    const element = button("", null, () => this.onpick(id), { role: "tab" });
    return { element, redraw: redrawing(element, this.draw) };
  }

  #onKey(event) {
    const side = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
    if (!side) return;
    event.preventDefault();
    event.stopPropagation();
    event.target[side]?.focus();
    event.target[side]?.click();
  }
}
