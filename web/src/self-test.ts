import { checkFields } from "./checks.js";
import { onOwnDevice } from "./context.js";
import { type ModuleOptions, loadRuntime } from "./runtime.js";
import * as wasm from "./wasm/glownet.js";

/** What {@link selfTest} found for one family of kernels. */
export interface KernelCheck {
  /** For people to read. The names can change between versions. */
  name: string;
  /** The first wrong element or the driver's message, unless the check passed. */
  failure: string | undefined;
}

/**
 * Compares each family of kernels with the CPU's results, on this browser's driver. It blocks its thread for seconds.
 */
export async function selfTest(options: ModuleOptions = {}): Promise<KernelCheck[]> {
  checkFields(options, ["wasmUrl"], "the argument of selfTest");
  await loadRuntime(options);
  const checks = await onOwnDevice((device) => wasm.selfTest(device) as [string, string | undefined][]);
  return checks.map(([name, failure]) => ({ name, failure }));
}
