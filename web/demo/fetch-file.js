// Downloads one of the page's files. A download that stalls fails, so that the page does not say "Loading" for ever.

const STALL_TIMEOUT_MS = 20_000;

/** The cause is written for the visitor. */
export function downloadError(cause) {
  return Object.assign(new Error(cause), { name: "DownloadError" });
}

async function read(url, signal, onProgress) {
  const { ok, status, headers, body } = await fetch(url, { signal });
  if (!ok) throw downloadError(`the server answered ${status}`);
  if (headers.get("Content-Type")?.startsWith("text/html")) throw downloadError("a web page came in its place");
  // The length of a compressed answer is not that of the bytes counted here.
  const total = headers.has("Content-Encoding") ? 0 : Number(headers.get("Content-Length"));
  const chunks = [];
  let loaded = 0;
  const write = (chunk) => {
    chunks.push(chunk);
    loaded += chunk.length;
    onProgress(total ? loaded / total : undefined);
  };
  await body.pipeTo(new WritableStream({ write }), { signal });
  return chunks;
}

/** Gives a `Blob` of that `type`. `onProgress` is told the fraction that has come, if the server gives the length. */
export async function fetchFile(url, { signal, onProgress, type } = {}) {
  const stop = new AbortController();
  signal?.addEventListener("abort", () => stop.abort(signal.reason));
  let timer, giveUp;
  const stalled = new Promise((_, reject) => (giveUp = reject));
  const follow = (fraction) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      giveUp(downloadError("the server stopped answering"));
      stop.abort();
    }, STALL_TIMEOUT_MS);
    onProgress?.(fraction);
  };
  follow();
  try {
    return new Blob(await Promise.race([stalled, read(url, stop.signal, follow)]), { type });
  } catch (error) {
    throw error.name === "TypeError" ? downloadError("the connection broke") : error;
  } finally {
    clearTimeout(timer);
  }
}
