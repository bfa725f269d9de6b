// The top of the widget: pages, progress, time left and the list of keys.

import { button, fill, h, set, toggle } from "./dom.js";
import { Tabs } from "./tabs.js";
import { duration, number } from "./words.js";

const LONGEST_PACE_SECONDS = 120; // anything longer was a break
const PACE_WINDOW = 20;
const KEY_LIST = [
  ["1 2 3", "Pick the class that bears the key"],
  ["U", "Unsure: this sample labels no others"],
  ["Z", "Undo the last answer"],
  ["← → ↑ ↓", "Move between samples"],
  ["N", "Write a note, and Enter to leave it"],
  ["S", "Show the samples that this answer speaks for"],
  ["+ −", "Zoom; also Ctrl with the wheel, or a double click"],
  ["Shift ← →", "Pan a zoomed sample, or scroll a report"],
  ["Esc", "Reset the zoom, or go back"],
  ["?", "Show or hide these keys"],
];

export class Header {
  #gaps = [];
  #lastAnswer;
  #text = h("span.tally");
  #bar = h(
    "div.meter",
    { role: "progressbar", "aria-label": "Questions answered", "aria-valuemin": 0 },
    h("div"),
  );
  #help = h("div");

  constructor(app) {
    this.app = app;
    this.tabs = new Tabs(".pages", "Pages", (id) => app.open(id));
    this.keys = toggle("Keys", (on) => fill(this.#help, on && keyList(app.live)), {
      "aria-keyshortcuts": "?",
    });
    const download = button(".quiet", app.host.saveTitle, () => app.host.save(app));
    const hint = h("span.unfocused", {}, "Click here to use the keyboard");
    const row = h(
      "div.header-row",
      {},
      this.tabs.element,
      hint,
      this.#text,
      h("span.cluster", {}, download, this.keys),
    );
    this.element = h("header", {}, row, this.#bar, this.#help);
  }

  /** Note that a question was answered just now. */
  keepPace() {
    const now = performance.now() / 1000;
    const gap = now - this.#lastAnswer;
    if (gap < LONGEST_PACE_SECONDS) this.#gaps = [...this.#gaps, gap].slice(-PACE_WINDOW);
    this.#lastAnswer = now;
  }

  update(page) {
    const { done, total } = this.app.state;
    this.tabs.show(
      this.app.host.pages.map(({ title }) => ({ id: title, name: title })),
      page,
    );
    const pace = this.#gaps.reduce((sum, gap) => sum + gap, 0) / this.#gaps.length;
    const left = this.#gaps.length >= 3 && done < total && ` · ${duration(pace * (total - done))} left`;
    fill(this.#text, h("b", {}, number(done)), ` of ${number(total)}`, left);
    const style = { "--done": total ? done / total : 1 };
    set(this.#bar, { "aria-valuenow": done, "aria-valuemax": total, style });
  }
}

function keyList(live) {
  const entry = ([keys, action]) =>
    h(
      "div",
      {},
      h(
        "dt",
        {},
        keys.split(" ").map((key) => h("kbd", {}, key)),
      ),
      h("dd", {}, action),
    );
  return h("dl.keys", {}, KEY_LIST.filter(([keys]) => live || keys !== "S").map(entry));
}
