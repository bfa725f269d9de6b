// The entry point in a packet. The browser's own storage stands in for the kernel.

import { App } from "./app.js";
import { UNSURE } from "./classes.js";
import { button, h, saveFile } from "./dom.js";
import { LabelPage } from "./label_page.js";
import { ReviewPage } from "./review_page.js";
import { plural } from "./words.js";

const { samples, kind, ...heading } = JSON.parse(document.getElementById("packet").textContent);

/** The reader's actions, oldest first. Each has a `key`, and a `code` or a `note`. */
class Log {
  #name = `nbwlabel ${heading.packet}`;
  #unstored = null;
  #revision = 0;

  read() {
    try {
      return this.#unstored ?? JSON.parse(localStorage.getItem(this.#name) ?? "[]");
    } catch {
      return [];
    }
  }

  write(entries) {
    try {
      localStorage.setItem(this.#name, JSON.stringify(entries));
    } catch {
      this.#unstored = entries;
      document.getElementById("unstored").hidden = false;
    }
    return this.state();
  }

  add(entry) {
    return this.write([...this.read(), entry]);
  }

  latest(field) {
    return new Map(
      this.read()
        .filter((entry) => field in entry)
        .map((entry) => [entry.key, entry[field]]),
    );
  }

  state() {
    const [answers, keys] = [this.latest("code"), [...samples.keys()]];
    const state = {
      revision: ++this.#revision,
      kind,
      classes: heading.classes.map(String),
      queues: [{ id: "packet", name: "Questions", keys }],
      pending: keys.filter((key) => !answers.has(key)),
      answers: [...answers],
      notes: [...this.latest("note")].filter(([, text]) => text),
      done: answers.size,
      total: keys.length,
      missing: [],
      greeting: answers.size > 0 && `Found ${plural(answers.size, "earlier answer")}.`,
    };
    return { state };
  }
}

const log = new Log();

const PACKET_METHODS = {
  state: () => log.state(),
  picture: ({ key }) => samples[key].picture,
  detail: ({ key }) => samples[key].picture,
  thumbnails: ({ keys }) => keys.map((key) => samples[key].thumbnail),
  answer: ({ key, code }) => log.add({ key, code }),
  note: ({ key, text }) => log.add({ key, note: text }),
  undo() {
    const entries = log.read();
    const last = entries.findLast((entry) => "code" in entry);
    return { ...log.write(entries.filter((entry) => entry !== last)), key: last?.key ?? null };
  },
};

function saveAnswers() {
  const tokens = (field) => [...log.latest(field)].map(([key, value]) => [samples[key].token, value]);
  const answers = Object.fromEntries(
    tokens("code").map(([token, code]) => [token, code === UNSURE ? null : code]),
  );
  const file = { ...heading, saved: Date.now(), answers, notes: Object.fromEntries(tokens("note")) };
  saveFile(`answers-${heading.packet.slice(0, 6)}.json`, JSON.stringify(file, null, 1), "application/json");
}

function erase() {
  const sure = confirm(
    "Erase your answers and notes from this browser? Only a file that you saved will keep them.",
  );
  if (sure) packetApp.adopt(log.write([]).state);
}

function thanks() {
  return [
    h("p.muted", {}, "One step is left: save the answers file, and send it to whoever sent you this page."),
    h(
      "div.actions",
      {},
      button(".primary", "Save the answers file", saveAnswers),
      button(".quiet", "Erase from this browser", erase),
    ),
  ];
}

const packetApp = new App({
  live: false,
  call: async (method, parameters) => PACKET_METHODS[method](parameters),
  pages: [LabelPage, ReviewPage],
  finish: thanks,
  saveTitle: "Save answers",
  save: saveAnswers,
});
document.querySelector("main").append(packetApp.element);
packetApp.element.focus();
addEventListener("storage", () => packetApp.adopt(log.state().state));
