// What the kernel can add about the sample in view. Whatever could bias an answer is shown only on request.

import { chip } from "./classes.js";
import { h, later, redrawing, toggle } from "./dom.js";
import { strip } from "./grid.js";
import { number, percent, plural } from "./words.js";

export class Facts {
  #wanted = { members: false, name: false, guess: false };
  #reach = new Map();
  #reachOf;
  #shown;
  #count = h("span");
  #members = toggle(this.#count, (on) => this.#want("members", on), {
    title: "Show the nearest and farthest of them (S)",
    "aria-keyshortcuts": "S",
  });
  panel = h("div.facts");
  #redraw = redrawing(this.panel, ({ key, round, members, name, guess }) => [
    name && later(this.#name(key)),
    guess && later(this.#guess(key)),
    members && round != null && later(this.#strips(key, round)),
  ]);

  /** `onreach` is called when the counts that `aside` gives have arrived. */
  constructor(app, onreach) {
    Object.assign(this, { app, onreach });
    this.element = h(
      "span.cluster",
      {},
      this.#members,
      toggle("Name", (on) => this.#want("name", on), { title: "Show the sample's id or file name" }),
      toggle("Guess", (on) => this.#want("guess", on), { title: "Show the label that it would get now" }),
    );
  }

  /** `queue` is the seed or round that the sample is shown in, if any. */
  show(key, queue) {
    this.#shown = [key, queue];
    const round = queue?.round;
    if (round != null) this.#count.textContent = this.#describe(key);
    this.#members.hidden = round == null;
    this.#loadReach(queue);
    this.#redraw({ key, round, ...this.#wanted });
  }

  aside(key) {
    const title = "How many samples this answer speaks for";
    return this.#reach.has(key) ? { text: `×${number(this.#reach.get(key))}`, title } : null;
  }

  onKey({ key, repeat }) {
    if (key.toLowerCase() !== "s") return false;
    if (!repeat && !this.#members.hidden) this.#members.click();
    return true;
  }

  #describe(key) {
    return `Speaks for ${this.#reach.size ? plural(this.#reach.get(key) ?? 0, "sample") : "…"}`;
  }

  #want(what, on) {
    this.#wanted[what] = on;
    this.show(...this.#shown);
  }

  async #loadReach(queue) {
    const signature = JSON.stringify([queue?.round, queue?.keys]);
    if (signature === this.#reachOf) return;
    [this.#reachOf, this.#reach] = [signature, new Map()];
    if (queue?.round == null) return;
    const counts = await this.app.call("reach", { round: queue.round }).catch(() => []);
    if (signature !== this.#reachOf) return;
    this.#reach = new Map(counts);
    this.onreach();
  }

  async #name(key) {
    return h("p", {}, h("span.muted", {}, "Name: "), await this.app.call("name", { key }));
  }

  async #guess(key) {
    const guess = await this.app.call("guess", { key });
    if (!guess) return h("p.muted", {}, "This sample is answered blind, so no guess is shown.");
    const sure = guess.code >= 0 && h("span.muted", {}, `${percent(guess.confidence)} ${guess.measure}`);
    return h(
      "p.cluster",
      {},
      h("span.muted", {}, "Guess:"),
      chip(this.app.classes[guess.code], "none yet"),
      sure,
    );
  }

  async #strips(key, round) {
    const { nearest, farthest } = await this.app.call("members", { key, round });
    if (!nearest.length) return h("p.muted", {}, "This answer speaks for no other sample.");
    const far = farthest.length > 0 && strip(this.app, "Farthest", farthest);
    return h("div.columns", {}, strip(this.app, "Nearest that it speaks for", nearest), far);
  }
}
