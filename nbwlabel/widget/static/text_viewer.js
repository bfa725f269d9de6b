// The focus view of a report.

import { h } from "./dom.js";

export class TextViewer {
  element = h("div.stage.report", { tabindex: 0, role: "document", "aria-label": "The report", dir: "auto" });
  tools = [];

  show(key, picture) {
    this.element.textContent = picture.text;
    this.element.scrollTop = 0;
  }

  onKey({ key, shiftKey }) {
    const way = shiftKey && { ArrowUp: -1, ArrowDown: 1 }[key];
    if (way) this.element.scrollTop += (way * this.element.clientHeight) / 2;
    return Boolean(way);
  }
}
