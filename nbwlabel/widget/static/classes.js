// How a class looks: its key, colour and shape. Colour is never the only sign of it.

import { h } from "./dom.js";

export const UNSURE = -1;

// Okabe and Ito's palette, which stays distinct under colour blindness, each with a legible ink.
const CLASS_COLOURS = [
  ["#0072b2", "#fff"],
  ["#e69f00", "#000"],
  ["#009e73", "#000"],
  ["#cc79a7", "#000"],
  ["#56b4e9", "#000"],
  ["#d55e00", "#000"],
  ["#f0e442", "#000"],
  ["#6f6f6f", "#fff"],
];
const CLASS_SHAPES = ["square", "circle", "diamond"];
// N, S, U and Z are commands.
const CLASS_KEYS = [..."1234567890abcdefghijklmopqrtvwxy"];

/** The name, key, colour and shape of each class. One that is named by a digit gets that digit. */
export function describeClasses(names) {
  const isDigit = (name) => /^\d$/.test(name);
  const free = CLASS_KEYS.filter((key) => !(isDigit(key) && names.includes(key)));
  return names.map((name, code) => {
    const [colour, ink] = CLASS_COLOURS[code % CLASS_COLOURS.length];
    const shape = CLASS_SHAPES[Math.floor(code / CLASS_COLOURS.length) % CLASS_SHAPES.length];
    return { code, name, key: isDigit(name) ? name : free.shift(), colour, ink, shape };
  });
}

export function swatch({ key, colour, ink, shape }) {
  const style = { "--class": colour, "--class-ink": ink };
  return h(`span.swatch.${shape}`, { style, "aria-hidden": true }, key?.toUpperCase());
}

/** A class's swatch and name. With no class, `otherwise`. */
export function chip(type, otherwise = "Unsure") {
  if (!type) return h("span.chip.muted", {}, h("span.swatch.none", { "aria-hidden": true }, "?"), otherwise);
  return h("span.chip", { title: type.name }, swatch(type), h("span.clipped", {}, type.name));
}

export function missingNotice({ classes, state }) {
  const names = state.missing.map((code) => classes[code].name);
  if (!names.length) return null;
  const listed = names.length > 3 ? `${names.length} classes` : names.map((name) => `“${name}”`).join(", ");
  return `No answer yet for ${listed}, so no sample can get ${names.length > 1 ? "those labels" : "that label"}.`;
}
