// The samples given each class, least confident first. One click corrects a label.

import { chip, swatch } from "./classes.js";
import { button, fill, firmButton, h, later } from "./dom.js";
import { Grid } from "./grid.js";
import { Tabs } from "./tabs.js";
import { number, percent } from "./words.js";

const GALLERY_PAGE = 24;
const MOST_NAMED_CORRECTIONS = 2;
const MOST_CORRECTIONS = 24;

/** Its order holds still while labels are corrected, so that a second click cannot hit another sample. */
export class Gallery {
  #code = 0;
  #confidence = new Map();
  #count;
  #body = h("div");
  #more = button("", "Show more", () => this.#showMore());

  constructor(app, inspect) {
    this.app = app;
    const drawTab = ({ type, count }) => [chip(type, "No label"), h("span.pill", {}, number(count))];
    this.tabs = new Tabs(".wrapping", "Classes", (code) => this.load(this.method, code), drawTab);
    const onpick = (key) => inspect(key, [...this.#confidence.keys()]);
    this.grid = new Grid(app, onpick, (key) => this.#corrections(key));
    this.element = h("div.gallery.stack.close", {}, this.tabs.element, this.#body);
  }

  load(method, code = this.#code) {
    [this.method, this.#code] = [method, code];
    fill(this.#body, later(this.#fetch(method, code)));
  }

  update() {
    const aside = (key) => {
      const open = !this.app.answers.has(key) && this.#code >= 0;
      return open ? { text: `${percent(this.#confidence.get(key))} ${this.measure}` } : null;
    };
    this.grid.show([...this.#confidence.keys()].slice(0, this.#count), null, aside);
    this.#more.hidden = this.#count >= this.#confidence.size;
  }

  async #fetch(method, code) {
    const { app } = this;
    await app.prepared(method);
    const [summary, samples] = await Promise.all([
      app.call("summary", { method }),
      app.call("gallery", { method, code }),
    ]);
    if (method !== this.method || code !== this.#code) return null;
    const tabs = app.classes.map((type) => ({ id: type.code, type, count: summary.counts[type.code] }));
    this.tabs.show(summary.unlabelled ? [...tabs, { id: -1, count: summary.unlabelled }] : tabs, code);
    [this.#confidence, this.#count, this.measure] = [new Map(samples), GALLERY_PAGE, summary.measure];
    this.grid.show([]); // its buttons may be for classes since renamed
    this.update();
    if (!samples.length) return h("p.empty", {}, "No sample was given this label without being asked.");
    const hint =
      "Samples not asked, least confident first. Click a class to correct one, or the sample to see why.";
    const refresh = button("", "Sort again", () => this.load(method));
    return h(
      "div.stack.close",
      {},
      h("p.muted", {}, hint),
      this.grid.element,
      h("div.actions", {}, this.#more, refresh),
    );
  }

  #showMore() {
    this.#count += GALLERY_PAGE;
    this.update();
  }

  #corrections(key) {
    const { classes } = this.app;
    const named = classes.length <= MOST_NAMED_CORRECTIONS;
    const correction = (type) => {
      const described = { "aria-label": `Label as ${type.name}`, title: type.name };
      return firmButton(
        "",
        named ? chip(type) : swatch(type),
        () => this.app.answer(key, type.code),
        described,
      );
    };
    return (
      classes.length <= MOST_CORRECTIONS &&
      h(`div.corrections${named ? ".named" : ""}`, {}, classes.map(correction))
    );
  }
}
