// The pieces that the results pages are made of.

import { fill, h, later } from "./dom.js";
import { number, percent } from "./words.js";

export const METHOD_NAMES = { majority: "Majority vote", snorkel: "Snorkel", model: "Model" };

const PLOTS = {
  threshold_plot: ["Questions against threshold", "A smaller threshold asks more questions."],
  ablation_plot: ["Ablation", "Simulated sessions of several sizes, in which the known labels answer."],
  progress_plot: ["When to stop", "Once few labels change and accuracy is level, more answers add little."],
  audited_ablation_plot: ["Audited ablation", "Each threshold used so far whose memories all have answers."],
};

export function section(title, ...children) {
  return h("section.stack", {}, h("h4", {}, title), children);
}

/** A table whose rows each begin with their heading. */
export function table(selector, heads, rows) {
  const cell = (content) => (content?.tagName === "TD" ? content : h("td", {}, content));
  const row = ([head, ...cells]) => h("tr", {}, h("th", { scope: "row" }, head), cells.map(cell));
  const top = h(
    "tr",
    {},
    heads.map((head) => h("th", { scope: "col" }, head)),
  );
  return h("div.sheet", {}, h(`table${selector}`, {}, h("thead", {}, top), h("tbody", {}, rows.map(row))));
}

/** Rows of a name, a count and perhaps a colour, drawn as shares of their sum. */
export function bars(selector, rows) {
  const total = rows.reduce((sum, [, count]) => sum + count, 0) || 1;
  const bar = ([name, count, colour]) => [
    h("span.clipped", {}, name),
    h("span.share", { style: { "--high": count / total, "--class": colour ?? "var(--faint)" } }),
    h("span", {}, number(count)),
    h("span.muted", {}, percent(count / total)),
  ];
  return h(`div.bars${selector}`, {}, rows.map(bar));
}

/** A plot that Python draws only once its fold is open and `turn` has come. */
export function plotFold(app, request, { open = false, turn } = {}) {
  const [title, about] = PLOTS[request];
  const body = h("div");
  async function plot() {
    await turn;
    return h("img.figure", { src: await app.call(request), alt: title });
  }
  const ontoggle = () =>
    body.hasChildNodes() || fill(body, later(plot(), "Drawing. You can go on labelling meanwhile."));
  return h(
    "details",
    { open: open ? "" : null, ontoggle },
    h("summary", {}, title),
    h("p.muted", {}, about),
    body,
  );
}
