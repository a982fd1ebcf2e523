/** The two wasm modules: a small one for most models, and a full one that is fetched for the others. */

import type { Address } from "./download.js";
import { failure } from "./errors.js";
// A dynamic import would split the app's code, which a bundler cannot do for every target, such as a classic worker.
import * as full from "./wasm/glownet_full.js";
import * as small from "./wasm/glownet.js";

/** One module's classes. Its objects mean nothing to the other module. */
export type Runtime = Pick<typeof full, "Device" | "Model" | "Network" | "Tensor">;
export type FullRuntime = typeof full;

const FULL_FILE = "glownet_full_bg.wasm";

let smallModule: Promise<Runtime> | undefined;
/** Where the app said that the small module is. Untyped code may have given its bytes instead. */
let smallAddress: unknown;

export function smallRuntime(wasmUrl: Address | undefined): Promise<Runtime> {
  if (smallModule) return smallModule;
  smallAddress = wasmUrl;
  return (smallModule = small.default(wasmUrl ? { module_or_path: wasmUrl } : undefined).then(
    () => small,
    (error: unknown) => {
      smallModule = undefined;
      throw failure("DownloadError", `glownet.wasm could not be loaded; see the option wasmUrl (${String(error)})`);
    },
  ));
}

/** Whether a module refused an ONNX model for its operators, which is all that the two differ in there. */
export function lacksOperators(error: unknown): error is Error {
  return (
    error instanceof Error && error.name === "UnsupportedError" && error.message.startsWith("unsupported operators")
  );
}

/** `lack` says why the small module will not do. */
export async function fullRuntime(
  { wasmUrl, fullWasmUrl }: { wasmUrl?: Address; fullWasmUrl?: Address },
  lack: string,
): Promise<FullRuntime> {
  smallAddress ??= wasmUrl;
  let cause: unknown;
  for (const address of fullWasmUrl ? [fullWasmUrl] : [...besideSmall(), undefined]) {
    try {
      // It downloads once however often it is called, and forgets a failure.
      await full.default(address ? { module_or_path: address } : undefined);
      return full;
    } catch (error) {
      cause = error;
    }
  }
  // An app that serves the small module itself may never have had the full one.
  const name = smallAddress && !fullWasmUrl ? "UnsupportedError" : "DownloadError";
  const advice = `glownet-full.wasm, which has more, could not be loaded; see the option fullWasmUrl`;
  throw failure(name, `${lack}. ${advice} (${String(cause)})`);
}

function besideSmall(): string[] {
  if (typeof smallAddress !== "string" && !(smallAddress instanceof URL)) return [];
  const address = smallAddress.toString();
  if (!address || /^(blob|data):/.test(address)) return [];
  return [address.replace(/[^/?#]*([?#].*)?$/, FULL_FILE)];
}
