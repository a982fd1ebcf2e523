/** Checks of arguments. Untyped code can pass anything, and a misspelt option would otherwise be ignored. */

import { failure } from "./errors.js";

export function ensure(holds: unknown, message: string): asserts holds {
  if (!holds) throw failure("InvalidInputError", message);
}

/** `what` names the object, as in "a source". */
export function checkFields(given: unknown, known: readonly string[], what: string): void {
  const list = known.join(", ");
  ensure(typeof given === "object" && given && !Array.isArray(given), `${what} is an object, which can have ${list}`);
  for (const field of Object.keys(given)) ensure(known.includes(field), `${what} has no "${field}", but only ${list}`);
}

/** The runtime knows the valid names. This only makes sure that it is handed a string. */
export function nameOf(given: unknown): string | undefined {
  if (given === undefined) return undefined;
  return typeof given === "string" ? given : "";
}

export function numbers(given: ArrayLike<number>, count: number, what: string): number[] {
  const list = Array.from(Object(given) as ArrayLike<number>);
  ensure(
    list.length === count && list.every((item) => typeof item === "number"),
    `${what} has ${String(count)} numbers`,
  );
  return list;
}

export function isWhole(given: unknown): given is number {
  return given === Number(given) >>> 0;
}
