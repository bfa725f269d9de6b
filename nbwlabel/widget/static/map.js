// A 2-D map of the samples, coloured by label, with the answered ones ringed.

import { chip } from "./classes.js";
import { fill, h } from "./dom.js";
import { number } from "./words.js";
import { Zoom } from "./zoom.js";

const MAP_MARGIN = 14;
const POINTER_REACH = 14;
const UNLABELLED_LOOK = { colour: "#9aa3ad", shape: "circle" };

export async function mapView(app, method, inspect) {
  await app.prepared(method);
  return new SampleMap(app, await app.call("map", { method }), inspect).element;
}

class SampleMap {
  #canvas = h("canvas", {
    role: "img",
    "aria-label": "Map of the samples. The gallery lists the same samples.",
  });
  #preview = h(
    "div.preview",
    {},
    h("p.muted", {}, "Point at a sample to see it, and click to see why it has its label."),
  );
  #hovered;
  #pressed;

  constructor(app, points, inspect) {
    Object.assign(this, { app, points });
    const listeners = {
      onpointermove: (event) => this.#hover(this.#pointAt(event)),
      onpointerdown: (event) => (this.#pressed = event),
      onclick: (event) => {
        const dragged =
          Math.hypot(event.clientX - this.#pressed.clientX, event.clientY - this.#pressed.clientY) > 4;
        const point = this.#pointAt(event);
        if (!dragged && point !== undefined) inspect(points.keys[point], []);
      },
    };
    const stage = h("div.stage", listeners, this.#canvas);
    this.zoom = new Zoom(stage, () => this.#draw());
    const share = points.keys.length < app.state.size ? ` of ${number(app.state.size)}` : "";
    const about = `${number(points.keys.length)}${share} samples. Alike ones lie together, and ringed ones were answered.`;
    const toolbar = h("div.toolbar", {}, h("span.muted", {}, about), h("span.tools", {}, this.zoom.element));
    const legend = h(
      "div.legend",
      {},
      app.classes.map((type) => chip(type)),
    );
    this.element = h(
      "div.atlas",
      {},
      h("div", {}, stage, toolbar),
      h("div.stack.close", {}, this.#preview, legend),
    );
    new ResizeObserver(() => this.#draw()).observe(stage);
  }

  #pixels() {
    const { clientWidth, clientHeight } = this.#canvas;
    const { scale, left, top } = this.zoom;
    const along = (place, start, size) =>
      (MAP_MARGIN + (place / 1000) * (size - 2 * MAP_MARGIN) - start * size) * scale;
    return this.points.places.map(([x, y]) => [along(x, left, clientWidth), along(y, top, clientHeight)]);
  }

  #pointAt({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const distances = this.#pixels().map(([x, y]) => Math.hypot(left + x - clientX, top + y - clientY));
    const least = Math.min(...distances);
    return least <= POINTER_REACH ? distances.indexOf(least) : undefined;
  }

  #hover(point) {
    if (point === undefined || point === this.#hovered) return;
    this.#hovered = point;
    const { keys, codes, answered } = this.points;
    const label = chip(this.app.classes[codes[point]], "No label");
    const caption = h("span.caption", {}, label, answered[point] && h("span.aside", {}, "answered"));
    fill(this.#preview, this.app.pictures.thumbnail(keys[point]), caption);
  }

  #draw() {
    const canvas = this.#canvas;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { strokeStyle: getComputedStyle(canvas).color, lineWidth: 1.5 });
    const { codes, answered } = this.points;
    const radius = Math.min(Math.max(130 / Math.sqrt(codes.length), 1.8) * this.zoom.scale ** 0.3, 4.5);
    const pixels = this.#pixels();
    for (const ringed of [false, true]) {
      pen.globalAlpha = ringed ? 1 : 0.7;
      pixels.forEach((pixel, point) => {
        if (answered[point] !== ringed) return;
        drawMarker(
          pen,
          pixel,
          ringed ? radius + 2.5 : radius,
          this.app.classes[codes[point]] ?? UNLABELLED_LOOK,
        );
        if (ringed) pen.stroke();
      });
    }
  }
}

function drawMarker(pen, [x, y], radius, { colour, shape }) {
  pen.beginPath();
  if (shape === "diamond") {
    [
      [0, -1],
      [1, 0],
      [0, 1],
      [-1, 0],
    ].forEach(([dx, dy]) => pen.lineTo(x + 1.3 * dx * radius, y + 1.3 * dy * radius));
    pen.closePath();
  } else
    pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, shape === "circle" ? radius : radius / 2.5);
  pen.fillStyle = colour;
  pen.fill();
}
