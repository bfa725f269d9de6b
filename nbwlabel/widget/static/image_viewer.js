// The focus view of an image. Brightness and contrast carry over from one image to the next.

import { button, fill, h, set } from "./dom.js";
import { Zoom } from "./zoom.js";

export class ImageViewer {
  #frame = h("div.frame");
  #sliders = ["Brightness", "Contrast"].map((name) => {
    const range = { type: "range", min: -2, max: 2, step: 0.05, value: 0 };
    return h("input", { ...range, "aria-label": name, oninput: () => this.#adjust() });
  });
  #restore = button(".quiet", "Reset", () => this.#adjust(0), {
    "aria-label": "Reset brightness and contrast",
  });
  #reduced = false;

  constructor(pictures) {
    this.pictures = pictures;
    this.element = h("div.stage.dark", {}, this.#frame);
    this.zoom = new Zoom(this.element, () => this.#onZoom());
    const [brightness, contrast] = this.#sliders;
    this.tools = [
      h("label.slider", { title: "Brightness" }, "☀", brightness),
      h("label.slider", { title: "Contrast" }, "◐", contrast),
      this.#restore,
      this.zoom.element,
    ];
    this.#adjust();
  }

  show(key, picture) {
    [this.key, this.#reduced] = [key, picture.reduced];
    fill(this.#frame, picture.image);
    this.zoom.reset();
  }

  onKey(event) {
    return this.zoom.onKey(event);
  }

  #adjust(value) {
    if (value !== undefined) this.#sliders.forEach((slider) => (slider.value = value));
    const [brightness, contrast] = this.#sliders.map((slider) => 2 ** slider.valueAsNumber);
    const untouched = brightness === 1 && contrast === 1;
    this.#frame.style.filter = untouched ? "" : `brightness(${brightness}) contrast(${contrast})`;
    set(this.#restore, { "aria-disabled": untouched });
  }

  #onZoom() {
    const { scale, left, top } = this.zoom;
    this.#frame.style.transform = `scale(${scale}) translate(${-100 * left}%, ${-100 * top}%)`;
    if (scale > 1 && this.#reduced) this.#refine(this.key);
  }

  async #refine(key) {
    this.#reduced = false;
    const finer = await this.pictures.detail(key).catch(() => null);
    if (finer && key === this.key) fill(this.#frame, finer.image);
  }
}
