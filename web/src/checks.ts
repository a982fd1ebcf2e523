/** Untyped code can pass anything, and a misspelt option would otherwise do nothing. */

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

/** The place of a choice in its list. The default is the first. */
export function choice(given: string | undefined, choices: readonly string[], what: string): number {
  const index = given === undefined ? 0 : choices.indexOf(given);
  ensure(index >= 0, `${what} is one of ${choices.map((name) => `"${name}"`).join(", ")}`);
  return index;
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
