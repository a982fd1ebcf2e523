// Downloads glownet's wasm module. The package could, but it would wait for ever on a download that stalls.

import { downloadError, fetchFile } from "../fetch-file.js";

let address;

/** It is not cancelled with a choice, since every model needs it. */
function fetchRuntime() {
  address ??= fetchFile("lib/wasm/glownet_bg.wasm", { type: "application/wasm" }).then(URL.createObjectURL, (error) => {
    address = undefined;
    throw error;
  });
  return address;
}

/** Calls `load(source, wasmUrl)` once the module and the promised source have both come. */
export async function withRuntime(coming, load) {
  const [source, wasmUrl] = await Promise.all([coming, fetchRuntime()]);
  try {
    return await load(source, wasmUrl);
  } catch (error) {
    // The source is here already, so this can only be about the module.
    if (error.name !== "DownloadError") throw error;
    address = undefined;
    throw downloadError("a part of this page came damaged, or this browser is too old for it");
  }
}
