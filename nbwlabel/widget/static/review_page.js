// Earlier answers by class, to look over and change.

import { UNSURE, chip } from "./classes.js";
import { Desk } from "./desk.js";
import { fill, h, redrawing } from "./dom.js";
import { Facts } from "./facts.js";
import { Grid } from "./grid.js";
import { Tabs } from "./tabs.js";

export class ReviewPage {
  static title = "Review";
  #groupId;
  #keys = []; // fixed while a group is open, so that a changed answer does not slip away
  #key;
  #suspects = new Map();
  #top = h("div");
  #empty = h("p.empty", {}, "No answers here yet.");
  #remarks = h("div.remarks");
  #redrawRemarks = redrawing(this.#remarks, (type) => {
    return type && [h("p", {}, "The answers around this one suggest"), chip(type)];
  });

  constructor(app) {
    this.app = app;
    this.facts = app.live ? new Facts(app) : null;
    const onanswered = () => this.#step(1);
    this.desk = new Desk(app, { onanswered, facts: this.facts?.element, remarks: this.#remarks });
    this.tabs = new Tabs(".queues.wrapping", "Answers by class", (id) => this.#open(id), drawGroupTab);
    this.grid = new Grid(app, (key) => this.reveal(key));
    this.element = h("div", {}, this.#top, this.tabs.element, this.grid.element);
  }

  enter() {
    const groups = this.#groups().filter((group) => group.keys.length);
    this.#open((groups.find((group) => group.id === this.#groupId) ?? groups[0])?.id);
    if (this.app.live) this.#loadSuspects();
  }

  leave() {
    this.desk.clear();
  }

  update() {
    const tabs = this.#groups().map(({ keys, ...group }) => ({ ...group, count: keys.length }));
    this.tabs.show(tabs, this.#groupId);
    this.grid.show(this.#keys, this.#key);
    if (this.#key === undefined) {
      this.desk.clear();
      return fill(this.#top, this.#empty);
    }
    fill(this.#top, this.desk.element, this.facts?.panel);
    const place = this.#keys.indexOf(this.#key);
    this.desk.show(this.#key, { ahead: this.#keys.slice(place + 1, place + 3) });
    this.facts?.show(this.#key);
    this.#redrawRemarks(this.#groupId === "suspects" ? this.app.classes[this.#suspects.get(this.#key)] : null);
  }

  reveal(key) {
    if (this.#keys.includes(key)) this.#key = key;
    this.update();
  }

  onKey(event) {
    if (this.#key === undefined) return false;
    if (this.desk.onKey(event)) return true;
    const stride = this.grid.stride(event);
    if (stride) this.#step(stride);
    return Boolean(stride);
  }

  #step(stride) {
    this.reveal(this.#keys[this.#keys.indexOf(this.#key) + stride]);
  }

  #open(id) {
    this.#groupId = id;
    this.#keys = this.#groups().find((group) => group.id === id)?.keys ?? [];
    this.reveal((this.#key = this.#keys[0]));
  }

  #groups() {
    const { answers, classes, notes, state } = this.app;
    const audited = new Set(state.queues.find((queue) => queue.id === "audit")?.keys);
    const given = (code) => [...answers.keys()].filter((key) => answers.get(key) === code && !audited.has(key));
    const groups = [
      ...classes.map((type) => ({ id: type.code, type, keys: given(type.code) })),
      { id: UNSURE, name: "Unsure", keys: given(UNSURE) },
      { id: "notes", name: "With a note", keys: [...notes.keys()] },
      { id: "suspects", name: "Second look", keys: [...this.#suspects.keys()] },
    ];
    return groups.filter((group) => group.keys.length || group.id === this.#groupId);
  }

  async #loadSuspects() {
    const { app } = this;
    const suspects = await app.prepared("model").then(() => app.call("suspects")).catch(() => []);
    this.#suspects = new Map(suspects);
    app.redraw();
  }
}

function drawGroupTab({ type, name, count }) {
  return [type ? chip(type) : name, h("span.pill", {}, count)];
}
