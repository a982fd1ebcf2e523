import { failure } from "./errors.js";

export type Address = string | URL;

/** Where a model comes from: an address, an answer to a request, a file, or its bytes. */
export type ModelSource = Address | Response | Blob | ArrayBuffer | ArrayBufferView;

/** Told how many bytes have come, and how many there are if the server says. */
export type OnProgress = (loaded: number, total: number | undefined) => void;

export async function bytesOf(source: ModelSource, onProgress?: OnProgress, signal?: AbortSignal): Promise<Uint8Array> {
  if (typeof source === "string" || source instanceof URL || source instanceof Response) {
    return download(source, onProgress, signal);
  }
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  throw failure("InvalidInputError", "a model is a URL, a Response, a Blob, an ArrayBuffer or a Uint8Array");
}

async function download(from: Address | Response, onProgress?: OnProgress, signal?: AbortSignal): Promise<Uint8Array> {
  const url = from instanceof Response ? from.url || "the response" : from.toString();
  const refuse = (cause: string) => failure("DownloadError", `${url}: ${cause}`);
  const explain = (error: unknown) => {
    throw error instanceof TypeError ? refuse(error.message) : error;
  };
  const response = from instanceof Response ? from : await fetch(from, { signal }).catch(explain);
  if (response.bodyUsed) throw refuse("its body has been read already");
  if (!response.ok) throw refuse(`the server answered ${String(response.status)}`);
  const { body, headers } = response;
  // The length of a compressed answer is not that of the bytes counted here.
  const total = headers.has("Content-Encoding") ? undefined : Number(headers.get("Content-Length")) || undefined;
  const chunks: Uint8Array[] = [];
  let loaded = 0;
  // A `Response` could gather them, but Firefox prints an error when one is cancelled.
  const write = (chunk: Uint8Array) => {
    chunks.push(chunk);
    loaded += chunk.length;
    onProgress?.(loaded, total !== undefined && loaded <= total ? total : undefined);
  };
  await body?.pipeTo(new WritableStream({ write }), { signal }).catch(explain);
  const bytes = joined(chunks, loaded);
  // Development servers answer a wrong path with the app's page.
  if (headers.get("Content-Type")?.startsWith("text/html") && bytes[0] === "<".charCodeAt(0)) {
    throw refuse("the server answered with a web page, not a model");
  }
  return bytes;
}

function joined(chunks: readonly Uint8Array[], length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  let start = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, start);
    start += chunk.length;
  }
  return bytes;
}
