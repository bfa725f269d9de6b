// The questions: a tab for each seed or round, the audit and the disagreements.

import { chip, missingNotice } from "./classes.js";
import { Desk } from "./desk.js";
import { fill, h, redrawing } from "./dom.js";
import { Facts } from "./facts.js";
import { Grid } from "./grid.js";
import { Tabs } from "./tabs.js";

const SAMPLES_AHEAD = 3;
const MISSING_NOTICE_AFTER = 10;

export class LabelPage {
  static title = "Label";
  #queueId;
  #key = null; // null shows the finish screen
  #wasOpen = false;
  #foreseen;
  #top = h("div");
  #finish = h("div.finish");
  #remarks = h("div.remarks");
  #redrawRemarks = redrawing(this.#remarks, ({ opinions = [], remark }) => [
    opinions.map(([reader, type]) => h("p.cluster", {}, `${reader}:`, chip(type))),
    remark && h("p", {}, remark),
  ]);

  constructor(app) {
    this.app = app;
    this.facts = app.live ? new Facts(app, () => app.redraw()) : null;
    const onanswered = (key) => this.#advance(key);
    this.desk = new Desk(app, { onanswered, facts: this.facts?.element, remarks: this.#remarks });
    this.tabs = new Tabs(".queues", "Queues", (id) => this.openQueue(id), drawQueueTab);
    this.grid = new Grid(app, (key) => this.#go(this.#queueId, key));
    this.redrawFinish = redrawing(this.#finish, () => [
      h("div.seal", { "aria-hidden": true }, "✓"),
      h("h3", {}, "All questions answered"),
      app.host.finish(app),
    ]);
    this.element = h("div", {}, this.#top, this.tabs.element, this.grid.element);
  }

  update() {
    const [queue, { pending }] = [this.#queue, this.app.state];
    const gone = this.#key === null ? pending.length > 0 || !queue : !queue?.keys.includes(this.#key);
    const answeredElsewhere = this.#wasOpen && !this.#isOpen(queue, this.#key);
    if (gone || answeredElsewhere) this.#advance(this.#key);
    else this.#draw();
  }

  leave() {
    this.desk.clear();
  }

  /** Go to a sample, if a queue has it. */
  reveal(key) {
    const queue = [this.#queue, ...this.app.state.queues].find((each) => each?.keys.includes(key));
    if (queue) this.#go(queue.id, key);
  }

  openQueue(id) {
    const queue = this.app.state.queues.find((each) => each.id === id);
    this.#go(id, queue.keys.find((key) => this.#isOpen(queue, key)) ?? queue.keys[0]);
  }

  onKey(event) {
    if (this.#key !== null && (this.desk.onKey(event) || this.facts?.onKey(event))) return true;
    const stride = this.grid.stride(event);
    if (stride) this.#step(stride);
    return Boolean(stride);
  }

  get #queue() {
    return this.app.state.queues.find((queue) => queue.id === this.#queueId);
  }

  #isOpen(queue, key) {
    return queue?.id === "disputes" ? queue.keys.includes(key) : this.app.pending.has(key);
  }

  /** Each open sample with its queue: the rest of this queue, then its start, then the other queues. */
  #openAfter(key) {
    const [own, queues] = [this.#queue, this.app.state.queues];
    const place = own?.keys.indexOf(key) + 1;
    const rotated = own && { ...own, keys: [...own.keys.slice(place), ...own.keys.slice(0, place)] };
    const others = queues.filter((queue) => queue !== own && queue.id !== "disputes");
    return [rotated ?? [], others]
      .flat()
      .flatMap((queue) =>
        queue.keys.filter((each) => this.#isOpen(queue, each)).map((each) => [queue.id, each]),
      );
  }

  #advance(key) {
    const resting = this.#queue ?? this.app.state.queues[0];
    this.#go(...(this.#openAfter(key)[0] ?? [resting?.id, null]));
  }

  #step(stride) {
    const places = this.app.state.queues.flatMap(({ id, keys }) => keys.map((key) => [id, key]));
    const now = places.findIndex(([id, key]) => id === this.#queueId && key === this.#key);
    const next = (now < 0 ? places.length : now) + stride;
    if (next >= places.length && !this.app.pending.size) this.#go(this.#queueId, null);
    else if (places[next]) this.#go(...places[next]);
  }

  #go(queueId, key) {
    [this.#queueId, this.#key] = [queueId, key];
    this.#draw();
  }

  #draw() {
    const [queue, { queues, revision }] = [this.#queue, this.app.state];
    this.#wasOpen = this.#isOpen(queue, this.#key);
    if (this.#key === null) {
      this.desk.clear();
      this.redrawFinish(revision);
      fill(this.#top, this.#finish);
    } else {
      fill(this.#top, this.desk.element, this.facts?.panel);
      this.#drawSample(queue, this.#key);
    }
    const left = (each) => each.keys.filter((key) => this.#isOpen(each, key)).length;
    this.tabs.show(
      queues.map((each) => ({ id: each.id, name: each.name, left: left(each) })),
      this.#queueId,
    );
    this.grid.show(queue?.keys ?? [], this.#key, (key) => this.facts?.aside(key));
  }

  #drawSample(queue, key) {
    const { state, classes } = this.app;
    const ahead = this.#openAfter(key)
      .slice(0, SAMPLES_AHEAD)
      .map(([, next]) => next);
    this.desk.show(key, { settling: queue.id === "disputes", ahead });
    this.facts?.show(key, queue);
    const opinions = queue.opinions?.[queue.keys.indexOf(key)].map(([reader, code]) => [
      reader,
      classes[code],
    ]);
    const missing = state.done >= MISSING_NOTICE_AFTER && missingNotice(this.app);
    this.#redrawRemarks({ opinions, remark: queue.remark ?? missing });
    if (state.pending.length === 1 && this.#wasOpen && state.total - state.done > 1) this.#foresee(key);
  }

  /** The next round depends on this answer, so fetch what the likeliest answers would lead to. */
  async #foresee(key) {
    if (key === this.#foreseen) return;
    this.#foreseen = key;
    for (let rank = 0; key === this.#key; rank++) {
      const keys = await this.app.call("foresee", { key, rank }).catch(() => []);
      if (!keys.length) break;
      this.app.pictures.view(keys[0]);
    }
  }
}

function drawQueueTab({ name, left }) {
  return [
    name,
    left ? h("span.pill", { title: "Left to answer" }, left) : h("span.tick", { title: "Done" }, "✓"),
  ];
}
