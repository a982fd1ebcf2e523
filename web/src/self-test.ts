import { checkFields } from "./checks.js";
import { onOwnDevice } from "./context.js";
import type { ModuleOptions } from "./files.js";
import { fullRuntime } from "./runtime.js";

/** What {@link selfTest} found for one family of kernels. */
export interface KernelCheck {
  /** For people to read. The names can change between versions. */
  name: string;
  /** The first wrong element or the driver's message, unless the check passed. */
  failure: string | undefined;
}

/** Holds each family of kernels against the CPU, on this browser's driver. It blocks its thread for seconds. */
export async function selfTest(options: ModuleOptions = {}): Promise<KernelCheck[]> {
  checkFields(options, ["wasmUrl", "fullWasmUrl"], "the argument of selfTest");
  const full = await fullRuntime(options, "the self-test is large");
  const checks = await onOwnDevice(full, (device) => full.selfTest(device) as [string, string | undefined][]);
  return checks.map(([name, failure]) => ({ name, failure }));
}
