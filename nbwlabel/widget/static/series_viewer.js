// The focus view of a series. Zooming in fetches the points that thinning left out.

import { fill, h, set, svg, toggle } from "./dom.js";
import { readout, seriesPlot } from "./series_plot.js";
import { Zoom } from "./zoom.js";

const PLOT_MARGIN = { left: 54, right: 14, top: 6, bottom: 40 };
const LEAST_CHANNEL_HEIGHT = 46;

export class SeriesViewer {
  #drawing = svg("g", { "aria-hidden": true });
  #readout = svg("g");
  #plot = svg(
    "svg.plot",
    { role: "img", "aria-label": "The sample" },
    svg(
      "g",
      { transform: `translate(${PLOT_MARGIN.left} ${PLOT_MARGIN.top})` },
      this.#drawing,
      this.#readout,
    ),
  );
  #fit = false;
  #picture;
  #finer;
  #timer;

  constructor(pictures) {
    this.pictures = pictures;
    const pointing = {
      onpointermove: (event) => this.#read(event),
      onpointerleave: () => fill(this.#readout),
    };
    this.element = h("div.stage", pointing, this.#plot);
    this.zoom = new Zoom(this.element, () => this.#onZoom());
    const title = "Scale each channel to this sample, instead of the scale that all samples share";
    this.tools = [toggle("Fit height", (fit) => this.#setFit(fit), { title }), this.zoom.element];
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  show(key, picture) {
    [this.key, this.#picture, this.#finer] = [key, picture, null];
    const height = picture.channels.length * LEAST_CHANNEL_HEIGHT + PLOT_MARGIN.top + PLOT_MARGIN.bottom;
    set(this.element, { style: { "min-height": `${height}px` } });
    set(this.#plot, {
      "aria-label": `Plot of ${picture.channels.map((channel) => channel.name).join(", ")}`,
    });
    this.zoom.limit = Math.max(picture.length / 10, 1);
    this.zoom.reset();
  }

  onKey(event) {
    return this.zoom.onKey(event);
  }

  #setFit(fit) {
    this.#fit = fit;
    this.#draw();
  }

  get #span() {
    const last = Math.max(this.#picture.length - 1, 1);
    return [this.zoom.left * last, (this.zoom.left + 1 / this.zoom.scale) * last];
  }

  #onZoom() {
    clearTimeout(this.#timer);
    this.#finer = null;
    this.#draw();
    if (this.zoom.scale > 1 && this.#picture.step > 1) this.#timer = setTimeout(() => this.#refine(), 120);
  }

  async #refine() {
    const timer = this.#timer;
    const finer = await this.pictures.detail(this.key, this.#span).catch(() => null);
    if (timer !== this.#timer || this.zoom.scale === 1) return;
    this.#finer = finer;
    this.#draw();
  }

  get #frame() {
    const width = this.element.clientWidth - PLOT_MARGIN.left - PLOT_MARGIN.right;
    const height = this.element.clientHeight - PLOT_MARGIN.top - PLOT_MARGIN.bottom;
    return { span: this.#span, width, height, fit: this.#fit };
  }

  #draw() {
    if (!this.#picture || !this.element.clientWidth) return;
    fill(this.#readout);
    fill(this.#drawing, seriesPlot(this.#finer ?? this.#picture, this.#frame));
  }

  #read({ clientX }) {
    const pixel = clientX - this.element.getBoundingClientRect().left - PLOT_MARGIN.left;
    if (this.#picture) fill(this.#readout, readout(this.#finer ?? this.#picture, pixel, this.#frame));
  }
}
