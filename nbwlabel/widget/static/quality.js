// How good the labels are, without known labels: the audit, progress and the readers' agreement.

import { auditButton, settleButton } from "./actions.js";
import { chip } from "./classes.js";
import { button, h } from "./dom.js";
import { plotFold, section, table } from "./panels.js";
import { decimal, number, percent, plural } from "./words.js";

export async function qualityView(app, method) {
  const { state } = app;
  await app.prepared(method);
  const [estimate, readers] = await Promise.all([app.call("estimate", { method }), app.call("readers")]);
  return h(
    "div.stack",
    {},
    section("Audit", estimate ? estimateSheet(app, estimate) : auditOffer(), auditActions(app)),
    readers.length > 0 && readersSection(app, readers),
    state.answers.length > 1 && plotFold(app, "progress_plot", { open: true }),
    estimate && state.seeded && plotFold(app, "audited_ablation_plot"),
  );
}

export function accuracyHeadline({ estimate, low, high, samples }) {
  return [
    h("p.headline.accuracy", {}, h("b", {}, percent(estimate)), "estimated accuracy"),
    h(
      "p.muted",
      {},
      `95% interval ${percent(low)} to ${percent(high)}, from ${plural(samples, "audited sample")}`,
    ),
  ];
}

function auditOffer() {
  const text =
    "Answer a random sample blind, and the accuracy of all the labels follows, with a 95% interval.";
  return h("p.muted", {}, text);
}

function auditActions(app) {
  const left = app.keysOf("audit").filter((key) => app.pending.has(key));
  const resume = () => app.open("Label").openQueue("audit");
  const action = left.length
    ? button("", `Answer the ${number(left.length)} left`, resume)
    : auditButton(app);
  return h("div", {}, action);
}

function estimateSheet({ classes }, [accuracy, ...rates]) {
  const cells = ({ estimate, low, high }) => [
    percent(estimate),
    h("span.interval", { style: { "--low": low, "--high": high } }),
    h("span.muted", {}, `${percent(low)} to ${percent(high)}`),
  ];
  const rows = classes.map((type) => [
    chip(type),
    ...rates.slice(2 * type.code, 2 * type.code + 2).flatMap(cells),
  ]);
  const heads = ["", "Precision", "", "95% interval", "Recall", "", "95% interval"];
  return [accuracyHeadline(accuracy), table(".estimate", heads, rows)];
}

function readersSection(app, pairs) {
  const cells = ({ first, second, samples, agreement, kappa, low, high }) => [
    `${first} and ${second}`,
    number(samples),
    percent(agreement),
    decimal(kappa, 2),
    `${decimal(low, 2)} to ${decimal(high, 2)}`,
  ];
  return section(
    "Readers",
    table(".readers", ["", "Samples", "Agreement", "Kappa", "95% interval"], pairs.map(cells)),
    h("div", {}, settleButton(app)),
  );
}
