// The focus view of a series: stacked channels over one time axis.

import { fill, h, set, svg, toggle } from "./dom.js";
import { band, linear, rangeOf, tracePath } from "./traces.js";
import { Zoom } from "./zoom.js";

const PLOT_MARGIN = { left: 54, right: 14, top: 6, bottom: 40 };
const LEAST_CHANNEL_HEIGHT = 46;
const TIME_UNITS = [
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

export class SeriesViewer {
  #plot = svg("svg.plot", { role: "img" });
  #fit = false;
  #picture;
  #finer;
  #timer;

  constructor(pictures) {
    this.pictures = pictures;
    this.element = h("div.stage", {}, this.#plot);
    this.zoom = new Zoom(this.element, () => this.#onZoom());
    const title = "Scale each channel to this sample, instead of the scale that all samples share";
    this.tools = [toggle("Fit height", (fit) => this.#setFit(fit), { title }), this.zoom.element];
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  show(key, picture) {
    [this.key, this.#picture, this.#finer] = [key, picture, null];
    const height = picture.channels.length * LEAST_CHANNEL_HEIGHT + PLOT_MARGIN.top + PLOT_MARGIN.bottom;
    set(this.element, { style: { "min-height": `${height}px` } });
    set(this.#plot, { "aria-label": `Plot of ${picture.channels.map((channel) => channel.name).join(", ")}` });
    this.zoom.limit = Math.max(picture.length / 10, 1);
    this.zoom.reset();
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

  #draw() {
    const picture = this.#finer ?? this.#picture;
    const { clientWidth, clientHeight } = this.element;
    if (!picture || !clientWidth) return;
    const width = clientWidth - PLOT_MARGIN.left - PLOT_MARGIN.right;
    const height = clientHeight - PLOT_MARGIN.top - PLOT_MARGIN.bottom;
    const [span, row] = [this.#span, height / picture.channels.length];
    const x = linear(span, [0, width]);
    const rows = picture.channels.map((channel, place) => {
      const drawn = channelRow(picture, channel, { x, span, width, height: row, fit: this.#fit });
      return svg("g", { transform: `translate(0 ${place * row})` }, drawn);
    });
    const event = picture.event && svg("svg", { width, height }, eventMark(picture.event, x, height));
    const origin = { transform: `translate(${PLOT_MARGIN.left} ${PLOT_MARGIN.top})` };
    fill(this.#plot, svg("g", origin, event, timeAxis(picture.rate, span, width, height), rows));
  }
}

function channelRow(picture, channel, { x, span, width, height, fit }) {
  const range = rangeOf(channel, fit);
  const roomy = height > 90;
  const y = linear(range, roomy ? [height - 10, 26] : [height - 5, 5]);
  const sparse = ticks(range, Math.max(height / 60, 1.5));
  const levels = (sparse.length > 1 ? sparse : ticks(range, 3)).map((value) => [
    svg("line.rule", { x2: width, y1: y(value), y2: y(value) }),
    svg("text.level-mark", { x: -8, y: y(value) }, tickText(value)),
  ]);
  const gaps = channel.gaps.map(([start, end]) => band(".gap", [start - 0.5, end - 0.5], x, 2, height - 4));
  const widened = !fit && (range[0] < channel.low || range[1] > channel.high);
  const remark = channel.least == null ? "no data" : widened && "scale widened to fit";
  return [
    levels,
    svg("svg", { width, height }, gaps, tracePath(picture, channel, x, y, span)),
    svg("line.axis", { x2: width, y1: height, y2: height }),
    svg(
      "text.channel",
      { x: 6, y: roomy ? 15 : 12 },
      channel.unit ? `${channel.name} (${channel.unit})` : channel.name,
      remark && svg("tspan.remark", { dx: 10 }, remark),
    ),
  ];
}

function eventMark(event, x, height) {
  const middle = (x(event[0]) + x(event[1])) / 2;
  return [band(".event", event, x, 0, height), svg("text.event-name", { x: middle, y: 15 }, "event")];
}

function timeAxis(rate, span, width, height) {
  const seconds = (span[1] - span[0]) / rate;
  const [unit, size] = TIME_UNITS.find(([, each]) => seconds > 5 * each) ?? TIME_UNITS.at(-1);
  const range = span.map((point) => (rate ? point / rate / size : point));
  const x = linear(range, [0, width]);
  const marks = ticks(range, width / 80).map((value) => [
    svg("line.rule", { x1: x(value), x2: x(value), y2: height + 4 }),
    svg("text.time-mark", { x: x(value), y: height + 17 }, tickText(value)),
  ]);
  return [marks, svg("text.time-mark", { x: width / 2, y: height + 33 }, rate ? `Time (${unit})` : "Point")];
}

/** About `count` round values within a range. */
function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 1.45 >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

function tickText(value) {
  const plain = String(+value.toPrecision(10));
  const extreme = value !== 0 && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e6);
  return (extreme ? Number(plain).toExponential() : plain).replace("-", "−");
}
