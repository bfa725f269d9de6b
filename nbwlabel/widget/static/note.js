// The note on the sample in view. It is saved on leaving the field, and after a pause in typing.

import { h } from "./dom.js";

const TYPING_PAUSE_MS = 1500;

export class Note {
  #drafts = new Map();
  #key;
  #timer;

  constructor(app) {
    this.app = app;
    this.element = h("textarea.note", {
      rows: 1,
      maxlength: 10_000,
      placeholder: "Add a note (N)",
      "aria-label": "Note on this sample",
      spellcheck: false, // some browsers check spelling on a server
      oninput: () => this.#onInput(),
      onblur: () => this.#save(),
    });
  }

  show(key) {
    this.#key = key;
    const text = this.#drafts.get(key) ?? this.app.notes.get(key) ?? "";
    if (text !== this.element.value) this.element.value = text;
  }

  #onInput() {
    this.#drafts.set(this.#key, this.element.value);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), TYPING_PAUSE_MS);
  }

  #save() {
    clearTimeout(this.#timer);
    this.#drafts.forEach(async (text, key) => {
      const saved = await this.app.send("note", { key, text });
      if (saved && this.#drafts.get(key) === text) this.#drafts.delete(key);
    });
  }
}
