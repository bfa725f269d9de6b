// The labels in numbers: class counts, agreement and, given known labels, scores.

import { auditButton, download } from "./actions.js";
import { chip, missingNotice, swatch } from "./classes.js";
import { button, fill, h, later } from "./dom.js";
import { METHOD_NAMES, bars, plotFold, section, table } from "./panels.js";
import { accuracyHeadline } from "./quality.js";
import { decimal, number, percent, plural } from "./words.js";

const LARGEST_POOL_PLOTTED_UNASKED = 10_000;

export async function summaryView(app, method) {
  const { state } = app;
  await app.prepared(method);
  const [summary, estimate] = await Promise.all(
    ["summary", "estimate"].map((name) => app.call(name, { method })),
  );
  const started = summary.answered > 0;
  const [scores, turn] = state.scored && started ? scoresSection(app, method) : [];
  const open = state.seeded && started && state.size <= LARGEST_POOL_PLOTTED_UNASKED;
  return h(
    "div.stack",
    {},
    started ? overview(app, method, summary, estimate) : h("p.muted", {}, "No answers yet, so no labels."),
    scores,
    state.seeded && plotFold(app, "threshold_plot", { open: !started }),
    state.scored && plotFold(app, "ablation_plot", { open, turn }),
  );
}

function overview(app, method, { counts, unlabelled, answered, measure, levels, pairwise }, estimate) {
  const { size } = app.state;
  const classRows = app.classes.map((type) => [chip(type), counts[type.code], type.colour]);
  const missing = missingNotice(app);
  const labelled = [
    h("b", {}, number(size - unlabelled)),
    `of ${number(size)} labelled, from ${plural(answered, "answer")}`,
  ];
  const offer = [
    h("p.muted", {}, "An audit measures how accurate these labels are."),
    h("div", {}, auditButton(app)),
  ];
  const save = button("", "Download the labels", () => download(app, "labels", method));
  return h(
    "div.columns",
    {},
    h(
      "div.stack.close",
      {},
      h("p.headline", {}, labelled),
      missing && h("p.warning", {}, missing),
      h("div", {}, save),
    ),
    h("div.stack.close", {}, estimate ? accuracyHeadline(estimate[0]) : offer),
    section(
      "Classes",
      bars(".counts", unlabelled ? [...classRows, [chip(null, "No label"), unlabelled]] : classRows),
    ),
    section(
      measure === "agreement" ? "Agreement between seeds" : "Confidence",
      bars(".levels", levels),
      pairwise !== null &&
        h("p.muted", {}, `Two seeds give the same label to ${percent(pairwise)} of samples.`),
    ),
  );
}

/** The section, and a promise that all its methods are in. Each joins the table as soon as it is ready. */
function scoresSection(app, method) {
  const [sheet, status] = [h("div"), h("p.muted")];
  async function load() {
    const { methods } = app.state;
    for (const [place, each] of methods.entries()) {
      status.textContent = `Scoring: ${METHOD_NAMES[each]}…`;
      await app.prepared(each);
      fill(sheet, scoresTable(app, await app.call("scores", { methods: methods.slice(0, place + 1) })));
    }
    status.textContent = "";
  }
  const loaded = load().catch((error) => (status.textContent = error.message));
  const confusion = later(app.call("confusion", { method }).then((counts) => confusionTable(app, counts)));
  const sections = [
    section("Against the known labels", sheet, status),
    section("Confusion matrix", confusion),
  ];
  return [h(app.classes.length > 5 ? "div.stack" : "div.columns", {}, sections), loaded];
}

function scoresTable({ classes }, rows) {
  const own = "f1" in rows[0];
  const heads = [
    "",
    "Accuracy",
    "Macro F1",
    own ? ["F1 of ", swatch(classes[1])] : "Weighted F1",
    "Coverage",
  ];
  const cells = (row) => [
    METHOD_NAMES[row.name] ?? h("span.muted", {}, row.name.replace("seed", "Seed")),
    percent(row.accuracy, 1),
    decimal(row.macro_f1),
    decimal(own ? row.f1 : row.weighted_f1),
    percent(row.coverage),
  ];
  return table(".scores", heads, rows.map(cells));
}

function confusionTable({ classes }, counts) {
  const width = classes.length + counts.some((row) => row.at(-1));
  const head = (type) => (classes.length > 3 ? h("span", { title: type.name }, swatch(type)) : chip(type));
  const rows = counts.map((row, code) => {
    const total = row.reduce((sum, count) => sum + count) || 1;
    const cell = (count) => h("td", { style: { "--share": count / total } }, count ? number(count) : "·");
    return [chip(classes[code]), ...row.slice(0, width).map(cell)];
  });
  return table(".confusion", ["True ↓  Given →", ...classes.map(head), "None"].slice(0, width + 1), rows);
}
