// Series as SVG paths. widget/traces.py describes the data.

import { svg } from "./dom.js";

const decodedValues = new WeakMap();

function valuesOf(channel) {
  if (!decodedValues.has(channel)) {
    const text = atob(channel.values);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    decodedValues.set(channel, new Float32Array(bytes.buffer));
  }
  return decodedValues.get(channel);
}

/** The value at a point, or the nearest one that thinning kept. */
export function valueAt({ start, step }, channel, point) {
  const values = valuesOf(channel);
  return channel.low + values[Math.min(Math.max(Math.round((point - start) / step), 0), values.length - 1)];
}

/** A function that maps one range onto another. */
export function linear([from, to], [start, end]) {
  return (value) => start + ((value - from) / (to - from || 1)) * (end - start);
}

/** The scale shared by all samples, widened if this one would not fit; or, to `fit`, its own. */
export function rangeOf({ low, high, least, most }, fit = false) {
  if (fit && least < most) return [least, most];
  return [Math.min(low, least ?? low), Math.max(high, most ?? high)];
}

/** One channel from point `first` to `last`. The pen lifts at a gap, and a lone point leaves a dot. */
export function tracePath(picture, channel, x, y, [first, last] = [0, picture.length]) {
  const { start, step } = picture;
  const values = valuesOf(channel);
  const end = Math.min(Math.ceil((last - start) / step) + 1, values.length);
  const tenths = (pixel) => Math.round(10 * pixel); // whole numbers are far quicker to print
  let [d, drawing] = ["", false];
  for (let place = Math.max(Math.floor((first - start) / step), 0); place < end; place++) {
    const known = !Number.isNaN(values[place]);
    if (known) {
      const point = `${tenths(x(start + place * step))} ${tenths(y(channel.low + values[place]))}`;
      d += drawing ? `L${point}` : `M${point}h0`;
    }
    drawing = known;
  }
  const dense = x(step) - x(0) < 1;
  return svg(dense ? "path.trace.dense" : "path.trace", { d, transform: "scale(0.1)" });
}

export function band(selector, [start, end], x, y, height) {
  return svg(`rect${selector}`, { x: x(start), width: Math.max(x(end) - x(start), 1.5), y, height });
}

export function sparkline(picture) {
  const x = linear([0, picture.length - 1], [0, 200]);
  const row = 100 / picture.channels.length;
  const traces = picture.channels.map((channel, place) => {
    const y = linear(rangeOf(channel), [(place + 0.92) * row, (place + 0.08) * row]);
    return tracePath(picture, channel, x, y);
  });
  const event = picture.event && band(".event", picture.event, x, 0, 100);
  return svg(
    "svg",
    { viewBox: "0 0 200 100", preserveAspectRatio: "none", "aria-hidden": true },
    event,
    traces,
  );
}
