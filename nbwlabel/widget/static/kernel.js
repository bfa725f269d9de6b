// Requests to Python. Samples travel only as messages, which notebooks never save.

const KERNEL_GONE =
  "The kernel has stopped or restarted, so nothing more can be saved from this view. " +
  "Earlier answers are safe: run the cell again to carry on.";

/** Returns `call`, `catchUp` and `close`. `onnews` hears of changes that this view did not make. */
export function connect(model, onnews) {
  const view = Math.random().toString(36).slice(2);
  const waiting = new Map();
  let count = 0;

  function onMessage({ request, result, error, nudge }) {
    const asker = waiting.get(request);
    waiting.delete(request);
    if (asker && error) asker.reject(new Error(error));
    else if (asker) asker.resolve(result);
    else if (result?.state) onnews(result.state);
    else if (nudge) catchUp();
  }

  function catchUp() {
    // A failure can wait until the expert asks for something.
    call("state").then(
      ({ state }) => onnews(state),
      () => {},
    );
  }

  function call(method, parameters = {}) {
    return new Promise((resolve, reject) => {
      const request = `${view}-${count++}`;
      try {
        model.send({ request, method, parameters });
        waiting.set(request, { resolve, reject });
      } catch {
        reject(new Error(KERNEL_GONE));
      }
    });
  }

  model.on("msg:custom", onMessage);
  return { call, catchUp, close: () => model.off("msg:custom", onMessage) };
}
