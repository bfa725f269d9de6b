// Requests to Python. Samples travel only as messages, which notebooks never save.

const KERNEL_GONE =
  "The kernel has stopped or restarted, so nothing more can be saved from this view. " +
  "Earlier answers are safe: run the cell again to carry on.";

/** Returns `call`, and `close`. `onnews` gets changes that this view did not ask for. */
export function connect(model, onnews) {
  const view = Math.random().toString(36).slice(2);
  const waiting = new Map();
  let count = 0;

  function onMessage({ request, result, error }) {
    const asker = waiting.get(request);
    waiting.delete(request);
    if (asker && error) asker.reject(new Error(error));
    else if (asker) asker.resolve(result);
    else if (result?.state) onnews(result.state);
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
  return { call, close: () => model.off("msg:custom", onMessage) };
}
