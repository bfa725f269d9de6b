// The labels so far, by any method: in numbers, as a gallery, on a map, and how good they are.

import { fill, h, later } from "./dom.js";
import { Gallery } from "./gallery.js";
import { Inspector } from "./inspector.js";
import { mapView } from "./map.js";
import { METHOD_NAMES } from "./panels.js";
import { qualityView } from "./quality.js";
import { summaryView } from "./summary.js";
import { Tabs } from "./tabs.js";

const RESULT_VIEWS = { Summary: summaryView, Gallery: null, Map: mapView, Quality: qualityView };

export class ResultsPage {
  static title = "Results";
  element = h("div");
  #view = "Summary";
  #method;
  #inspecting = false;
  #loaded;
  #content;
  #body = h("div.results", { role: "document" });
  #hidden = h("p.empty", {}, "Results stay hidden until you have answered the samples of the other reader.");

  constructor(app) {
    this.app = app;
    this.#method = app.state.methods[0];
    this.views = new Tabs("", "Results", (view) => this.#choose(view, this.#method));
    this.methods = new Tabs(".methods", "Method", (method) => this.#choose(this.#view, method));
    this.row = h("div.results-row", {}, this.views.element, this.methods.element);
    this.gallery = new Gallery(app, (key, keys) => this.#inspect(key, keys));
    this.inspector = new Inspector(app, () => this.#choose(this.#view, this.#method));
  }

  leave() {
    this.#inspecting = false;
    this.inspector.desk.clear();
    if (this.#view === "Gallery") this.#loaded = null;
  }

  update() {
    const { blind, methods } = this.app.state;
    if (blind) {
      this.leave();
      return fill(this.element, this.#hidden);
    }
    // A new audit takes its samples out of whatever is on show.
    const audit = this.app.keysOf("audit");
    if (this.#inspecting && audit.includes(this.inspector.key)) this.leave();
    fill(this.element, this.row, this.#body);
    this.views.show(
      Object.keys(RESULT_VIEWS).map((id) => ({ id, name: id })),
      this.#view,
    );
    this.methods.show(
      methods.map((id) => ({ id, name: METHOD_NAMES[id] })),
      this.#method,
    );
    this.methods.element.hidden = methods.length < 2;
    if (this.#inspecting) this.inspector.update();
    else this.#refresh(audit.length);
    fill(this.#body, this.#inspecting ? this.inspector.element : this.#content);
  }

  onKey(event) {
    return this.#inspecting && this.inspector.onKey(event);
  }

  #refresh(audited) {
    const { app } = this;
    const draw = RESULT_VIEWS[this.#view];
    const wanted = JSON.stringify([
      this.#view,
      this.#method,
      audited,
      app.state.classes,
      draw && app.state.revision,
    ]);
    const stale = wanted !== this.#loaded;
    this.#loaded = wanted;
    if (draw && stale)
      this.#content = later(draw(app, this.#method, (key, keys) => this.#inspect(key, keys)));
    if (draw) return;
    this.#content = this.gallery.element;
    if (stale) this.gallery.load(this.#method);
    else this.gallery.update();
  }

  #choose(view, method) {
    [this.#view, this.#method, this.#inspecting] = [view, method, false];
    this.inspector.desk.clear();
    this.update();
  }

  #inspect(key, keys) {
    this.#inspecting = true;
    this.inspector.open(key, keys, this.#method);
    this.update();
  }
}
