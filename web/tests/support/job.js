// Runs in the page: does one test's work, and waits until the browser has said all that it has to say of it.

/** Lists the WebGL contexts that the page makes from now on. */
function watchContexts() {
  const contexts = new Set();
  for (const { prototype } of [HTMLCanvasElement, OffscreenCanvas]) {
    const { getContext } = prototype;
    prototype.getContext = function (kind, ...rest) {
      const context = getContext.call(this, kind, ...rest);
      if (context && kind === "webgl2") contexts.add(context);
      return context;
    };
  }
  return contexts;
}

export async function runJob(work, argument) {
  const contexts = watchContexts();
  const result = await work({ ...(await import("./page.js")) }, argument);
  // Warnings come from the GPU's process. This question waits for it, and they follow in a later task.
  for (const context of contexts) WebGL2RenderingContext.prototype.getError.call(context);
  await new Promise((resolve) => setTimeout(resolve, 10));
  return result;
}
