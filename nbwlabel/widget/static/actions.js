// Next steps that several screens offer.

import { button, firmButton, saveFile } from "./dom.js";
import { plural } from "./words.js";

const AUDIT_SIZE = 30;

export function auditButton(app) {
  async function start() {
    if (await app.send("audit", { count: AUDIT_SIZE })) app.open("Label").openQueue("audit");
  }
  return firmButton("", `Audit ${AUDIT_SIZE} ${app.keysOf("audit").length ? "more" : "samples"}`, start);
}

export function settleButton(app) {
  const count = app.keysOf("disputes").length;
  const settle = () => app.open("Label").openQueue("disputes");
  return count > 0 && button("", `Settle ${plural(count, "disagreement")}`, settle);
}

export async function download(app, table, method = null) {
  const text = await app.patiently(app.call("download", { table, method }));
  if (text) saveFile(`${table}.csv`, text, "text/csv");
}
