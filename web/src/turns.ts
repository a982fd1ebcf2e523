/** Makes a network's calls wait for each other. */
export class Turns {
  /** Settles when the last call made so far has ended. */
  #busy: Promise<unknown> | undefined;

  /** Whether a call that also follows the calls of `others` would have to wait. */
  mustWait(others: readonly Turns[] = []): boolean {
    return [this, ...others].some((turns) => turns.#busy !== undefined);
  }

  /** Starts `work` at once if it need not wait. */
  take<T>(work: () => T | Promise<T>, others: readonly Turns[] = []): T | Promise<T> {
    const earlier = [this, ...others].flatMap((turns) => turns.#busy ?? []);
    const started = earlier.length ? Promise.allSettled(earlier).then(work) : work();
    if (!(started instanceof Promise)) return started;
    const result = started.finally(() => {
      if (this.#busy === result) this.#busy = undefined;
    });
    return (this.#busy = result);
  }
}
