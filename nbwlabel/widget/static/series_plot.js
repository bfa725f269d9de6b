// A series as stacked channels over one time axis.

import { svg } from "./dom.js";
import { band, linear, rangeOf, tracePath, valueAt } from "./traces.js";

const TIME_UNITS = [
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/** The points in `span`, drawn in `width` by `height` pixels. The axes' marks lie outside those. */
export function seriesPlot(picture, { span, width, height, fit }) {
  const x = linear(span, [0, width]);
  const row = height / picture.channels.length;
  const rows = picture.channels.map((channel, place) => {
    const drawn = channelRow(picture, channel, { x, span, width, height: row, fit });
    return svg("g", { transform: `translate(0 ${place * row})` }, drawn);
  });
  const event = picture.event && svg("svg", { width, height }, eventMark(picture.event, x, height));
  return [event, timeAxis(picture.rate, span, width, height), rows];
}

/** A line at the point nearest to a pixel, with each channel's value there. */
export function readout(picture, pixel, { span, width, height }) {
  const point = Math.round(linear([0, width], span)(pixel));
  if (point < span[0] || point > span[1]) return null;
  const x = linear(span, [0, width])(point);
  const values = picture.channels.map((channel, place) => {
    const value = valueAt(picture, channel, point);
    const digits = Math.max(3 - Math.floor(Math.log10(channel.high - channel.low)), 0);
    const text = Number.isNaN(value)
      ? "gap"
      : `${tickText(+value.toFixed(Math.min(digits, 100)))} ${channel.unit}`;
    return svg("text.reading", { x: width - 4, y: (place * height) / picture.channels.length + 14 }, text);
  });
  return [svg("line.axis", { x1: x, x2: x, y2: height }), values];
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
  const remark = remarkOn(channel, range);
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

/** What could mislead about this channel's scale, if anything. */
function remarkOn({ low, high, least, most }, [bottom, top]) {
  if (least == null) return "no data";
  if (least < most && most - least < (top - bottom) / 50) return "not flat: see Fit height";
  return (bottom < low || top > high) && "scale widened to fit";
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
