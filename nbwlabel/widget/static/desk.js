// One sample in the focus view, beside the classes. An answer counts only for a sample that was seen.

import { UNSURE, chip } from "./classes.js";
import { h, redrawing } from "./dom.js";
import { ImageViewer } from "./image_viewer.js";
import { Note } from "./note.js";
import { Palette } from "./palette.js";
import { SeriesViewer } from "./series_viewer.js";
import { TextViewer } from "./text_viewer.js";

const VIEWERS = { image: ImageViewer, series: SeriesViewer, text: TextViewer };
// Nobody can see a sample and react to it this fast, so an earlier press was meant for the one before.
const REACTION_MS = 150;
const LATE_MS = 200;

export class Desk {
  key = null;
  #phase = "loading";
  #timer;
  #inSight = true;
  #request;
  #saved = h("p.saved", { role: "status" });
  #showSaved = redrawing(this.#saved, ([last, type]) => last && [last.text, "code" in last && chip(type)]);

  /** `facts` sits under the sample, and `remarks` under the classes. */
  constructor(app, { onanswered, facts, remarks }) {
    Object.assign(this, { app, onanswered });
    this.viewer = new VIEWERS[app.state.kind](app.pictures);
    this.palette = new Palette(app, (code) => this.#answer(code));
    this.note = new Note(app);
    const toolbar = h("div.toolbar", {}, facts, h("span.tools", {}, this.viewer.tools));
    const footer = h("div.side-footer", {}, this.#saved, app.live && this.palette.edit);
    this.element = h(
      "div.desk",
      {},
      h("div.focus", {}, this.viewer.element, toolbar),
      h("div.side", {}, this.palette.element, this.note.element, footer, remarks),
    );
    const onSight = (entries) => (this.#inSight = entries.at(-1).isIntersecting);
    new IntersectionObserver(onSight, { threshold: 0.2 }).observe(this.viewer.element);
  }

  /** Show a sample. With `settling`, an answer ends the readers' disagreement about it. */
  show(key, { settling = false, ahead = [] } = {}) {
    this.settling = settling;
    if (key !== this.key) this.#load(key);
    // After the next paint, which the kernel's replies would otherwise delay.
    requestAnimationFrame(() => setTimeout(() => ahead.forEach((next) => this.app.pictures.view(next))));
    this.palette.show(settling ? undefined : this.app.answers.get(key));
    this.note.show(key);
    this.#showSaved([this.app.last, this.app.classes[this.app.last?.code]]);
  }

  /** Show nothing, so that no key can answer. */
  clear() {
    [this.key, this.#request] = [null, null];
    this.#enter("loading");
  }

  /** Returns whether the key was one of the desk's. */
  onKey(event) {
    const key = event.key.toLowerCase();
    const code = key === "u" ? UNSURE : this.app.classes.find((type) => type.key === key)?.code;
    if (key === "n") this.note.element.focus();
    else if (code === undefined) return this.viewer.onKey(event);
    else if (!this.#inSight) this.viewer.element.scrollIntoView({ block: "nearest" });
    else if (!event.repeat && !this.palette.editing) this.#answer(code);
    return true;
  }

  async #load(key) {
    const request = this.app.patiently(this.app.pictures.view(key));
    [this.key, this.#request] = [key, request];
    this.#enter("loading");
    const picture = await this.#fading(request);
    if (request !== this.#request) return;
    if (picture) this.viewer.show(key, picture);
    this.element.dataset.sample = key;
    await new Promise(requestAnimationFrame);
    if (request === this.#request) this.#enter(picture ? "appearing" : "unreadable");
  }

  /** Fade the sample during a wait, but only once it proves slow, so that nothing flickers. */
  #fading(promise) {
    const timer = setTimeout(() => this.element.classList.add("late"), LATE_MS);
    return promise.finally(() => {
      clearTimeout(timer);
      this.element.classList.remove("late");
    });
  }

  #enter(phase) {
    clearTimeout(this.#timer);
    this.#phase = this.element.dataset.phase = phase;
    if (phase === "appearing") this.#timer = setTimeout(() => this.#enter("ready"), REACTION_MS);
  }

  async #answer(code) {
    // Starting the wait again also stops a held key that a remote desktop reports as separate presses.
    if (this.#phase === "appearing") this.#enter("appearing");
    const allowed = this.#phase === "ready" || (this.#phase === "unreadable" && code === UNSURE);
    if (!allowed || (this.settling && code === UNSURE)) return;
    const key = this.key;
    if (await this.#fading(this.app.answer(key, code, this.settling))) this.onanswered(key);
  }
}
