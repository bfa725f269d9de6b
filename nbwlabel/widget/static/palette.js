// The class buttons, which are also the legend of the keys, and the form that edits classes.

import { UNSURE, swatch } from "./classes.js";
import { button, firmButton, h, redrawing, set } from "./dom.js";

export class Palette {
  #list = h("div.classes", { role: "group", "aria-label": "Classes" });
  #redraw = redrawing(this.#list, () =>
    this.editing ? this.#form(this.app.classes) : this.app.classes.map((type) => this.#classButton(type)),
  );
  editing = false;
  #chosen;

  constructor(app, onanswer) {
    Object.assign(this, { app, onanswer });
    this.unsure = command("U", "Unsure", () => onanswer(UNSURE));
    this.edit = button(".link", "Edit classes", () => this.#setEditing(!this.editing));
    const undo = command("Z", "Undo", () => app.undo());
    this.element = [this.#list, h("div.commands", {}, this.unsure, undo)];
  }

  /** `chosen` is the code of the answer that the sample in view has, if any. */
  show(chosen) {
    const { classes, counts } = this.app;
    this.#chosen = chosen;
    // A renaming must not rebuild the form, in which the expert may already be typing the next name.
    this.#redraw(this.editing ? classes.length : classes);
    this.#list.classList.toggle("many", classes.length > 6);
    this.#list.classList.toggle("wordy", Math.max(...classes.map(({ name }) => name.length)) > 12);
    this.#list.querySelectorAll(".class").forEach((element, code) => {
      set(element, { "aria-pressed": code === chosen }).lastChild.textContent = counts[code] || "";
    });
    set(this.unsure, { "aria-pressed": chosen === UNSURE });
  }

  #classButton(type) {
    const content = [
      swatch(type),
      h("span.name", {}, type.name),
      h("span.count", { title: "Answers so far" }),
    ];
    const described = { "aria-label": type.name, "aria-keyshortcuts": type.key, title: type.name };
    const onclick = () => this.onanswer(type.code);
    return firmButton(".class", content, onclick, { ...described, style: { "--class": type.colour } });
  }

  #setEditing(editing) {
    this.editing = editing;
    this.edit.textContent = editing ? "Done editing" : "Edit classes";
    this.show(this.#chosen);
  }

  #form(classes) {
    const rename = (type) => {
      const onchange = async ({ target }) => {
        const renamed = await this.app.send("rename_class", { code: type.code, name: target.value });
        if (!renamed) target.value = this.app.classes[type.code].name;
      };
      const field = h("input", {
        value: type.name,
        "aria-label": `Name of class ${type.code + 1}`,
        onchange,
      });
      return h("label.class-field", {}, swatch(type), field);
    };
    const onchange = ({ target }) => target.value && this.app.send("add_class", { name: target.value });
    const field = h("input", { placeholder: "Add a class", "aria-label": "Add a class", onchange });
    return [classes.map(rename), h("label.class-field", {}, h("span.swatch.none", {}, "+"), field)];
  }
}

function command(key, name, onclick) {
  return firmButton(".command", [h("kbd", { "aria-hidden": true }, key), name], onclick, {
    "aria-keyshortcuts": key,
  });
}
