// Samples as tiles. Tiles are kept between updates, so that a long queue stays quick.

import { chip } from "./classes.js";
import { button, fill, h, redrawing, revealIn, set } from "./dom.js";

export class Grid {
  #tiles = new Map();
  #keys = [];

  /** `footer(key)` adds controls under a tile. */
  constructor(app, onpick, footer = () => null) {
    Object.assign(this, { app, onpick, footer });
    this.element = h(`div.tiles.of-${app.state.kind}`, { role: "group", "aria-label": "Samples" });
  }

  /** `aside(key)` gives the `text` at the end of a tile's caption, and its `title`. */
  show(keys, current, aside = () => null) {
    const { answers, classes, notes } = this.app;
    this.#keys = keys;
    this.#tiles = new Map(keys.map((key) => [key, this.#tiles.get(key) ?? this.#create(key)]));
    keys.forEach((key, place) => {
      const [answered, type] = [answers.has(key), classes[answers.get(key)]];
      const { opener, redraw } = this.#tiles.get(key);
      redraw({ answered, type, aside: aside(key), noted: notes.has(key) });
      set(opener, {
        "aria-label": `Sample ${place + 1}, ${answered ? (type?.name ?? "unsure") : "not answered"}`,
        "aria-current": key === current,
        tabindex: key === (current ?? keys[0]) ? 0 : -1,
      });
    });
    fill(
      this.element,
      [...this.#tiles.values()].map((tile) => tile.element),
    );
    revealIn(this.element, this.#tiles.get(current)?.element);
  }

  /** How many tiles an arrow key moves by; undefined for any other key. */
  stride({ key }) {
    const columns = getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
    const row = this.#keys.length > columns ? columns : 1;
    return { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row }[key];
  }

  #create(key) {
    const caption = h("span.caption");
    const opener = button(".opener", [this.app.pictures.thumbnail(key), caption], () => this.onpick(key));
    const element = h("div.tile", { "data-sample": key }, opener, this.footer(key));
    return { element, opener, redraw: redrawing(caption, drawCaption) };
  }
}

function drawCaption({ answered, type, aside, noted }) {
  const pencil = noted && h("span", { title: "Has a note" }, "✎ ");
  return [answered && chip(type), h("span.aside", { title: aside?.title }, pencil, aside?.text)];
}

/** A titled row of samples that are only to be looked at. */
export function strip(app, title, keys, caption = () => null) {
  const tile = (key) =>
    h("div.tile", { "data-sample": key }, app.pictures.thumbnail(key), h("span.caption", {}, caption(key)));
  return h("section", {}, h("h4", {}, title), h(`div.tiles.strip.of-${app.state.kind}`, {}, keys.map(tile)));
}
