// Keeps one costly thing open, such as a model or the webcam, for as long as it is the one that is chosen.

export class Slot {
  #open;
  #held;

  /** `open(choice, signal)` gives something that has `close()`. */
  constructor(open) {
    this.#open = open;
  }

  async get(choice, signal) {
    if (this.#held?.choice === choice) return this.#held.thing;
    this.clear();
    const thing = await this.#open(choice, signal);
    // Not everything can be stopped while it opens.
    if (signal.aborted) thing.close();
    signal.throwIfAborted();
    this.#held = { choice, thing };
    return thing;
  }

  clear() {
    this.#held?.thing.close();
    this.#held = undefined;
  }
}
