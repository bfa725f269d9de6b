// The widget's finish screen.

import { auditButton, download, settleButton } from "./actions.js";
import { missingNotice } from "./classes.js";
import { button, firmButton, h } from "./dom.js";
import { number, plural } from "./words.js";

const MORE_QUESTIONS = 20;

export function finishScreen(app) {
  const { done, seeded, size } = app.state;
  const missing = missingNotice(app);
  const extend = () => app.send("extend", { questions: MORE_QUESTIONS });
  const more = firmButton("", seeded ? "Add a seed" : `Ask ${MORE_QUESTIONS} more`, extend);
  return [
    h("p.muted", {}, `${plural(done, "answer")} saved, for ${number(size)} samples.`),
    missing && h("p.warning", {}, missing),
    h(
      "div.actions",
      {},
      button(".primary", "See the results", () => app.open("Results")),
      settleButton(app),
      done < size && [more, auditButton(app)],
      button("", "Download the answers", () => download(app, "answers")),
    ),
  ];
}
