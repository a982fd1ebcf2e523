// What the visitor has asked for. It changes at once, however long the result takes to follow.

/**
 * - `model` is `{ name, id }` for a bundled style or an effect, or `{ name, file, externalData }`.
 * - `settings` has the `view`, `range` and `order` that were chosen for that model.
 *   Its `fills` has the numbers that were typed for other inputs, by name. The rest is guessed.
 * - `photo` is `{ name, file }` for a photo or a video, or the sample. The webcam stands in for it while `usesWebcam`.
 * - `size` is the picture's longest side.
 */
export let wanted = { settings: {}, usesWebcam: false };

const listeners = [];
const changedAt = {};
let clock = 0;

export function onWanted(listener) {
  listeners.push(listener);
}

/**
 * Gives a `want` for a choice that takes time to read, such as a file. It does not override a choice made meanwhile.
 */
export function wantLater() {
  const time = ++clock;
  return (changes) => {
    const fresh = Object.entries(changes).filter(([field]) => (changedAt[field] ?? 0) < time);
    for (const [field] of fresh) changedAt[field] = time;
    wanted = { ...wanted, ...Object.fromEntries(fresh) };
    for (const listener of listeners) listener(wanted);
  };
}

export function want(changes) {
  wantLater()(changes);
}

/** Asks for the same again, after a failure. */
export function retry() {
  want({});
}
