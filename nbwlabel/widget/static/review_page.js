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
  #suspects = null; // until the model has been asked
  #top = h("div");
  #empty = h("p.empty");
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
    this.#suspects = null;
    const groups = this.#groups().filter((group) => group.keys.length);
    this.#open((groups.find((group) => group.id === this.#groupId) ?? groups[0])?.id);
    // Where the model is not in use already, it may take minutes to start, so it waits to be asked.
    if (this.app.state.methods?.[0] === "model") this.#loadSuspects();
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
    this.#redrawRemarks(
      this.#groupId === "suspects" ? this.app.classes[this.#suspects?.get(this.#key)] : null,
    );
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
    this.#empty.textContent =
      id === "suspects" ? "No answer disagrees with those around it." : "No answers yet.";
    if (id === "suspects" && !this.#suspects) this.#loadSuspects();
    this.#keys = this.#groups().find((group) => group.id === id)?.keys ?? [];
    this.reveal((this.#key = this.#keys[0]));
  }

  #groups() {
    const { answers, classes, notes, state } = this.app;
    const audited = new Set(this.app.keysOf("audit"));
    const given = (code) =>
      [...answers.keys()].filter((key) => answers.get(key) === code && !audited.has(key));
    const groups = [
      ...classes.map((type) => ({ id: type.code, type, keys: given(type.code) })),
      { id: UNSURE, name: "Unsure", keys: given(UNSURE) },
      { id: "notes", name: "With a note", keys: [...notes.keys()] },
    ];
    const suspects = { id: "suspects", name: "Second look", keys: [...(this.#suspects?.keys() ?? [])] };
    const filled = groups.filter((group) => group.keys.length || group.id === this.#groupId);
    return this.app.live && answers.size && !state.blind ? [...filled, suspects] : filled;
  }

  async #loadSuspects() {
    const { app } = this;
    const tell = (text) => this.#groupId === "suspects" && (this.#empty.textContent = text);
    tell("Looking…");
    try {
      await app.prepared("model");
      this.#suspects = new Map(await app.call("suspects"));
    } catch (error) {
      return tell(error.message);
    }
    if (app.page === this && this.#groupId === "suspects" && !this.#keys.length) this.#open("suspects");
    app.redraw();
  }
}

function drawGroupTab({ type, name, count }) {
  return [type ? chip(type) : name, count > 0 && h("span.pill", {}, count)];
}
