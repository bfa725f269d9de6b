// The entry point in a notebook.

import { download } from "./actions.js";
import { App } from "./app.js";
import { finishScreen } from "./finish.js";
import { connect } from "./kernel.js";
import { LabelPage } from "./label_page.js";
import { ResultsPage } from "./results_page.js";
import { ReviewPage } from "./review_page.js";

export default {
  render({ model, el }) {
    const kernel = connect(model, (state) => state.revision !== app.state?.revision && app.adopt(state));
    const app = new App({
      live: true,
      call: kernel.call,
      pages: [LabelPage, ReviewPage, ResultsPage],
      finish: finishScreen,
      saveTitle: "Download",
      save: () => download(app, "answers"),
    });
    // Another process may have written to the file while the expert was away.
    app.element.addEventListener(
      "focusin",
      (event) => app.element.contains(event.relatedTarget) || kernel.catchUp(),
    );
    el.append(app.element);
    return kernel.close;
  },
};
