// The shell shared by the widget and the packet. It moves on only when its host says that a change is stored.

import { describeClasses } from "./classes.js";
import { button, fill, focusWidget, h } from "./dom.js";
import { Header } from "./header.js";
import { Pictures } from "./pictures.js";

const PATIENCE_MS = 3000;

/**
 * A host has `call(method, parameters)`, which returns a promise; the classes of its `pages`; `finish(app)`,
 * which fills the finish screen; `save(app)` and its `saveTitle`; and `live`, which is true with a kernel.
 */
export class App {
  #pages = new Map();
  #title;
  #saving = null;
  #alert = h("div.alarm", { role: "alert" });
  #main = h("div.page", {}, h("p.waiting", {}, "Opening…"));

  constructor(host) {
    Object.assign(this, { host, live: host.live, call: host.call, pictures: new Pictures(host.call) });
    this.element = h(
      "div.nbw",
      {
        tabindex: 0,
        role: "application",
        "aria-label": "Labelling",
        onkeydown: (event) => this.#onKey(event),
        onmousedown: (event) => this.#onMouseDown(event),
      },
      this.#alert,
      this.#main,
    );
    this.#reload();
  }

  /** Take on the host's latest state. */
  adopt(state) {
    if (state.revision < this.state?.revision) return;
    this.state = state;
    this.classes = describeClasses(state.classes);
    this.answers = new Map(state.answers);
    this.notes = new Map(state.notes);
    this.pending = new Set(state.pending);
    this.counts = this.classes.map(({ code }) => state.answers.filter(([, given]) => given === code).length);
    if (this.header) this.redraw();
    else this.#begin();
  }

  redraw() {
    this.header.update(this.#title);
    this.page.update();
  }

  /** The samples of one queue, such as "audit". */
  keysOf(id) {
    return this.state.queues.find((queue) => queue.id === id)?.keys ?? [];
  }

  get page() {
    return this.#pages.get(this.#title);
  }

  open(title) {
    this.page?.leave();
    const Page = this.host.pages.find((page) => page.title === title);
    if (!this.#pages.has(title)) this.#pages.set(title, new Page(this));
    [this.#title, this.last] = [title, null];
    fill(this.#main, this.page.element);
    this.page.enter?.();
    this.redraw();
    return this.page;
  }

  async answer(key, code, settling = false) {
    const wasPending = this.pending.has(key);
    return this.#alone(settling ? "settle" : "answer", { key, code }, () => {
      if (wasPending) this.header.keepPace();
      this.last = { text: "Last saved:", code };
    });
  }

  async undo() {
    const reply = await this.#alone("undo", {}, ({ key }) => {
      this.last = { text: key === null ? "Nothing to undo" : "Last answer taken back" };
    });
    if (reply && reply.key !== null) this.page.reveal?.(reply.key);
  }

  /** Ask for a change. Resolves to the reply, or to undefined once a failure has been shown. */
  async send(method, parameters, onstored = () => {}) {
    const reply = await this.patiently(this.call(method, parameters));
    if (!reply) return undefined;
    fill(this.#alert);
    onstored(reply);
    this.adopt(reply.state);
    return reply;
  }

  /** Wait for a request, and tell the expert if it is slow or fails. A failure resolves to undefined. */
  async patiently(request) {
    let waiting;
    const timer = setTimeout(() => (waiting = this.#warnOfDelay()), PATIENCE_MS);
    try {
      return await request;
    } catch (error) {
      this.#warn(".failure", error.message);
    } finally {
      clearTimeout(timer);
      if (waiting?.isConnected) fill(this.#alert);
    }
  }

  /** Resolves once a method is quick to use. The wait happens beside labelling, not in its way. */
  async prepared(method) {
    if (method !== this.state.methods[0]) await this.call("prepare", { method });
  }

  /** One answer at a time: presses made while one is being stored are dropped, never queued. */
  async #alone(method, parameters, onstored) {
    if (this.#saving) return undefined;
    const saving = (this.#saving = this.send(method, parameters, onstored));
    this.element.ariaBusy = true;
    return saving.finally(() => saving === this.#saving && this.#stopSaving());
  }

  #stopSaving() {
    this.#saving = null;
    this.element.ariaBusy = false;
  }

  #begin() {
    this.header = new Header(this);
    const greeting = h("div", { role: "status" });
    if (this.state.greeting) notify(greeting, ".greeting", this.state.greeting);
    this.element.prepend(this.header.element, greeting);
    this.open(this.host.pages[0].title);
  }

  async #reload() {
    this.#stopSaving();
    this.pictures.reset();
    this.page?.leave();
    const reply = await this.patiently(this.call("state"));
    if (!reply) return;
    fill(this.#alert);
    this.adopt(reply.state);
  }

  #warnOfDelay() {
    const unsaved = this.#saving ? "Your last answer is not saved yet. " : "";
    const text = `${unsaved}The kernel is busy or has stopped. If it was restarted, run the cell again.`;
    const retry = button(".quiet", "Try again", () => this.#reload());
    return this.#warn(".caution", text, retry);
  }

  #warn(kind, text, action) {
    const notice = notify(this.#alert, kind, text, action);
    if (this.element.matches(":focus-within")) notice.scrollIntoView({ block: "nearest" });
    return notice;
  }

  /** A clicked button does not take the focus, so Enter cannot press it again and the arrows keep working. */
  #onMouseDown(event) {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    focusWidget(this.element);
  }

  #onKey(event) {
    const { key, target } = event;
    const typing = target.matches("textarea, input:not([type=range])");
    const command = event.ctrlKey || event.metaKey || event.altKey;
    const undo = key.toLowerCase() === "z" && !event.altKey && !typing;
    // Shortcuts such as save and run still belong to the notebook. No other key may reach it.
    if (!typing && !undo && (command || (key === "Enter" && event.shiftKey))) return;
    event.stopPropagation();
    if (typing) return this.#onTyping(event);
    if (!this.state || (target.matches("input") && key.startsWith("Arrow"))) return;
    const own = undo ? () => this.undo() : key === "?" && (() => this.header.keys.click());
    if (own && !event.repeat) own();
    // A held Enter would press a focused class button again and again.
    if (own || this.page.onKey(event) || (key === "Enter" && event.repeat)) event.preventDefault();
  }

  #onTyping(event) {
    const done = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (!done || event.isComposing) return;
    event.preventDefault();
    focusWidget(this.element);
  }
}

function notify(place, kind, text, action) {
  const close = button(".quiet", "×", () => fill(place), { "aria-label": "Dismiss" });
  const notice = h(`div.notice${kind}`, {}, h("span", {}, text), action, close);
  fill(place, notice);
  return notice;
}
