// The widget's finish screen, and what the expert can do next.

import { missingNotice } from "./classes.js";
import { button, h, saveFile } from "./dom.js";
import { single } from "./palette.js";
import { number, plural } from "./words.js";

const MORE_QUESTIONS = 20;
const AUDIT_SIZE = 30;

export function finishScreen(app) {
  const { state } = app;
  const disputes = state.queues.find((queue) => queue.id === "disputes")?.keys.length;
  const missing = missingNotice(app);
  const more = state.seeded ? "Add a seed" : `Ask ${MORE_QUESTIONS} more`;
  const settle = () => app.page.openQueue("disputes");
  return [
    h("div.seal", { "aria-hidden": true }, "✓"),
    h("h3", {}, "All questions answered"),
    h("p.muted", {}, `${plural(state.done, "answer")} saved, for ${number(state.size)} samples.`),
    missing && h("p.warning", {}, missing),
    h(
      "div.actions",
      {},
      button(".primary", "See the results", () => app.open("Results")),
      disputes > 0 && button("", `Settle ${plural(disputes, "disagreement")}`, settle),
      button("", more, single(() => app.send("extend", { questions: MORE_QUESTIONS }))),
      auditButton(app),
      button("", "Download the answers", () => download(app, "answers")),
    ),
  ];
}

export function auditButton(app, selector = "") {
  const audited = app.state.queues.some((queue) => queue.id === "audit");
  const start = async () => {
    const reply = await app.send("audit", { count: AUDIT_SIZE });
    if (reply) app.open("Label").openQueue("audit");
  };
  return button(selector, audited ? `Audit ${AUDIT_SIZE} more` : `Audit ${AUDIT_SIZE} samples`, single(start));
}

export async function download(app, table, method = null) {
  const text = await app.patiently(app.call("download", { table, method }));
  if (text) saveFile(`${table}.csv`, text, "text/csv");
}
