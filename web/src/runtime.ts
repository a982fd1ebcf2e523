/** Downloads and starts the wasm module. */

import type { Address } from "./download.js";
import { failure } from "./errors.js";
import start from "./wasm/glownet.js";

/** Where the wasm module is, for a bundler that does not follow `new URL(..., import.meta.url)`. */
export interface ModuleOptions {
  /** Where `glownet.wasm` is, if not beside the script. It is ignored once the module has been loaded. */
  wasmUrl?: Address;
}

let started: Promise<unknown> | undefined;

/** Nothing in the module can be used until this resolves. A call after a failure downloads it again. @internal */
export async function loadRuntime({ wasmUrl }: ModuleOptions): Promise<void> {
  started ??= start(wasmUrl ? { module_or_path: wasmUrl } : undefined).catch((error: unknown) => {
    started = undefined;
    throw failure("DownloadError", `glownet.wasm could not be loaded; see the option wasmUrl (${String(error)})`);
  });
  await started;
}
