/** Tells a run's inputs apart, and finds the port for each. */

import { checkFields, ensure } from "./checks.js";
import { checkedSource } from "./describe.js";
import type { Source } from "./picture.js";
import type { Port, Tensor } from "./tensor.js";

/** An output that another network on the same context has kept on the GPU. */
export interface OutputOf<Network> {
  network: Network;
  /** Its name there. The default is that network's first. */
  output?: string;
  /** The input that it is for. Without a name, it is for the next one in order. */
  name?: string;
}

/** @internal */
export type Checked<Network> = Tensor | Source | OutputOf<Network>;

/** @internal */
export function checked<Network>(input: Checked<Network> | TexImageSource): Checked<Network> {
  ensure(!ArrayBuffer.isView(input), "an input is a typed array, as { data, shape }, or a picture");
  const has = (field: string) => field in Object(input);
  if (has("image")) return checkedSource(input as Source);
  if (has("network")) checkFields(input, ["network", "output", "name"], "a kept output");
  // `ImageData` has `data` too.
  else if (has("data") && !(input instanceof ImageData))
    checkFields(input, ["data", "shape", "type", "name"], "a tensor");
  else return { image: input as TexImageSource };
  return input as Checked<Network>;
}

/** The place of the port with this name, or else of the first. @internal */
export function indexOf(ports: readonly Port[], name: string | undefined, kind: "input" | "output"): number {
  const index = name === undefined ? 0 : ports.findIndex((port) => port.name === name);
  const names = JSON.stringify(ports.map((port) => port.name));
  ensure(index >= 0, `no ${kind} is called "${String(name)}"; the model's ${kind}s are ${names}`);
  return index;
}

/**
 * Puts the inputs in the order of the `open` ports, which are neither carried nor fixed. Named inputs go by name, and
 * the others fill the rest in order. @internal
 */
export function inOrder<T extends { name?: string }>(
  inputs: readonly T[],
  all: readonly Port[],
  open: readonly Port[],
): T[] {
  const named = new Map<Port | undefined, T>();
  for (const input of inputs.filter(({ name }) => name !== undefined)) {
    const port = all[indexOf(all, input.name, "input")];
    const isFree = open.some((other) => other === port) && !named.has(port);
    ensure(isFree, `input "${String(input.name)}" is given twice, or is carried or fixed`);
    named.set(port, input);
  }
  const beside = open.length < all.length ? " beside those that are carried or fixed" : "";
  const counts = `the model takes ${String(open.length)} inputs${beside}, but ${String(inputs.length)} were given`;
  ensure(inputs.length === open.length, counts);
  const others = inputs.filter(({ name }) => name === undefined);
  return open.flatMap((port) => named.get(port) ?? others.splice(0, 1));
}
