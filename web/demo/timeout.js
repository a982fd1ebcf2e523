// Turns a download that has stalled into a failure, so that the page does not say "Loading" for ever.

const STALL_TIMEOUT_MS = 20_000;

/** Calls `download(signal, onProgress)`, and gives up once it has gone too long without progress. */
export async function unlessStalled(signal, download) {
  const stop = new AbortController();
  signal.addEventListener("abort", () => stop.abort(signal.reason));
  const stall = Object.assign(new Error("the server stopped answering"), { name: "DownloadError" });
  let timer, giveUp;
  const stalled = new Promise((_, reject) => (giveUp = reject));
  const keepWaiting = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      giveUp(stall);
      stop.abort();
    }, STALL_TIMEOUT_MS);
  };
  keepWaiting();
  try {
    return await Promise.race([stalled, download(stop.signal, keepWaiting)]);
  } finally {
    clearTimeout(timer);
  }
}
