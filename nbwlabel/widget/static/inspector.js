// One sample from the gallery or the map: why it has its label, and the means to change it.

import { chip } from "./classes.js";
import { Desk } from "./desk.js";
import { button, h, later, redrawing, svg } from "./dom.js";
import { Facts } from "./facts.js";
import { strip } from "./grid.js";
import { linear, rangeOf, tracePath, valueAt } from "./traces.js";
import { percent } from "./words.js";

export class Inspector {
  #why = h("div.why");
  #redrawWhy = redrawing(this.#why, ([key, method]) => later(explain(this.app, key, method)));

  constructor(app, close) {
    Object.assign(this, { app, close, facts: new Facts(app) });
    this.desk = new Desk(app, { onanswered: () => this.#step(1), facts: this.facts.element });
    const back = button(".quiet", "← Back", close, { "aria-keyshortcuts": "Escape" });
    this.element = h(
      "div.stack.close",
      {},
      h("div", {}, back),
      this.desk.element,
      this.facts.panel,
      this.#why,
    );
  }

  /** The arrows move among `keys`. */
  open(key, keys, method) {
    Object.assign(this, { key, keys, method });
  }

  update() {
    const place = this.keys.indexOf(this.key);
    this.desk.show(this.key, { ahead: this.keys.slice(place + 1, place + 3) });
    this.facts.show(this.key);
    this.#redrawWhy([this.key, this.method, this.app.state.answers]);
  }

  onKey(event) {
    if (this.desk.onKey(event)) return true;
    if (event.key === "Escape") this.close();
    else if (event.key === "ArrowLeft" || event.key === "ArrowRight")
      this.#step(event.key === "ArrowLeft" ? -1 : 1);
    else return false;
    return true;
  }

  #step(stride) {
    this.key = this.keys[this.keys.indexOf(this.key) + stride] ?? this.key;
    this.update();
  }
}

async function explain(app, key, method) {
  const { code, confidence, measure, answered, nearest, voters, alignment } = await app.call("why", {
    key,
    method,
  });
  const reason = answered ? "as answered" : code >= 0 && `with ${percent(confidence)} ${measure}`;
  const verdict = h(
    "p.cluster",
    {},
    h("b", {}, "Label:"),
    chip(app.classes[code], "none"),
    h("span.muted", {}, reason),
  );
  const votes = voters.map(([seed, , given]) =>
    h("span.chip", {}, `Seed ${seed + 1}: `, chip(app.classes[given])),
  );
  const labels = new Map(nearest);
  const answers = strip(app, "The nearest answers", [...labels.keys()], (other) =>
    chip(app.classes[labels.get(other)]),
  );
  const pictures =
    alignment.length && (await Promise.all([key, nearest[0][0]].map((each) => app.pictures.view(each))));
  const title = "DTW alignment with the nearest answer, which is below";
  const aligned = pictures ? h("section", {}, h("h4", {}, title), alignmentPlot(pictures, alignment)) : null;
  return h(
    "div.stack.close",
    {},
    verdict,
    votes.length > 0 && h("p.actions.muted", {}, votes),
    h("div.columns", {}, labels.size > 0 && answers, aligned),
  );
}

/** The first channel of two series, one above the other, with lines between the points that are matched. */
function alignmentPlot(pictures, links) {
  const x = linear([0, Math.max(...pictures.map((picture) => picture.length)) - 1], [6, 594]);
  const channels = pictures.map((picture) => picture.channels[0]);
  const ends = channels.flatMap((channel) => rangeOf(channel, true));
  const ys = [0, 100].map((top) => linear([Math.min(...ends), Math.max(...ends)], [top + 82, top + 8]));
  const at = (side, point) => [x(point), ys[side](valueAt(pictures[side], channels[side], point))];
  const lines = links
    .map(([first, second]) => [...at(0, first), ...at(1, second)])
    .filter((line) => !line.some(Number.isNaN))
    .map(([x1, y1, x2, y2]) => svg("line.link-line", { x1, y1, x2, y2 }));
  const traces = pictures.map((picture, side) => tracePath(picture, channels[side], x, ys[side]));
  const frame = {
    viewBox: "0 0 600 190",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "DTW alignment",
  };
  return svg("svg.alignment", frame, lines, traces);
}
