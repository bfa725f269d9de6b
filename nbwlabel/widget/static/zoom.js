// Zooming and panning by wheel, drag, double click, buttons and keys.

import { button, h, set } from "./dom.js";

const ZOOM_STEP = 1.6;
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** The part in view starts at `left` and `top` and spans 1 / `scale`, all as shares of the whole. */
export class Zoom {
  scale = 1;
  left = 0;
  top = 0;
  limit = 32;
  #level = button(".quiet.level", "1×", () => this.reset(), {
    "aria-label": "Reset zoom",
    title: "Reset (Esc)",
  });

  constructor(surface, onchange) {
    Object.assign(this, { surface, onchange });
    this.element = h(
      "span.cluster",
      {},
      button(".quiet", "−", () => this.#by(1 / ZOOM_STEP), {
        "aria-label": "Zoom out",
        title: "Zoom out (−)",
      }),
      this.#level,
      button(".quiet", "+", () => this.#by(ZOOM_STEP), { "aria-label": "Zoom in", title: "Zoom in (+)" }),
    );
    set(surface, {
      onwheel: (event) => this.#onWheel(event),
      ondblclick: (event) => (this.scale > 1 ? this.reset() : this.#by(3, this.#pointer(event))),
      onpointerdown: (event) => surface.setPointerCapture(event.pointerId),
      onpointermove: (event) => this.#onDrag(event),
    });
  }

  reset() {
    this.#move(1, 0, 0);
  }

  /** Returns whether the key was one of the zoom's. */
  onKey({ key, shiftKey }) {
    if (key === "+" || key === "=") this.#by(ZOOM_STEP);
    else if (key === "-") this.#by(1 / ZOOM_STEP);
    else if (key === "Escape" && this.scale > 1) this.reset();
    else if (shiftKey && key in PAN_KEYS) this.#pan(...PAN_KEYS[key].map((way) => way / 4));
    else return false;
    return true;
  }

  #onWheel(event) {
    // A plain wheel scrolls the notebook, until the expert has zoomed in.
    if (!event.ctrlKey && !event.metaKey && this.scale === 1) return;
    event.preventDefault();
    this.#by(Math.exp(-Math.max(Math.min(event.deltaY, 40), -40) / 120), this.#pointer(event));
  }

  #onDrag({ pointerId, movementX, movementY }) {
    if (!this.surface.hasPointerCapture(pointerId)) return;
    this.#pan(movementX / this.surface.clientWidth, movementY / this.surface.clientHeight);
  }

  #pointer({ clientX, clientY }) {
    const { left, top, width, height } = this.surface.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  #by(factor, [x, y] = [0.5, 0.5]) {
    const scale = Math.max(Math.min(this.scale * factor, this.limit), 1);
    const shrink = 1 / this.scale - 1 / scale;
    this.#move(scale, this.left + x * shrink, this.top + y * shrink);
  }

  #pan(x, y) {
    this.#move(this.scale, this.left - x / this.scale, this.top - y / this.scale);
  }

  #move(scale, left, top) {
    const inside = (edge) => Math.max(Math.min(edge, 1 - 1 / scale), 0);
    Object.assign(this, { scale, left: inside(left), top: inside(top) });
    this.#level.textContent = `${+scale.toFixed(scale < 10 ? 1 : 0)}×`;
    this.surface.classList.toggle("zoomed", scale > 1);
    this.onchange();
  }
}
