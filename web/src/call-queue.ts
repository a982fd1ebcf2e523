/** Runs a network's calls one after another, in the order in which they were made. */
export class CallQueue {
  /** Settles when the last call made so far has ended. */
  #busy: Promise<unknown> | undefined;

  /** Whether a new call would have to wait, for this queue or for any of the others. */
  mustWait(others: readonly CallQueue[] = []): boolean {
    return [this, ...others].some((queue) => queue.#busy !== undefined);
  }

  /** Starts `work` at once if it need not wait. */
  add<T>(work: () => T | Promise<T>, others: readonly CallQueue[] = []): T | Promise<T> {
    const earlier = [this, ...others].flatMap((queue) => queue.#busy ?? []);
    const started = earlier.length ? Promise.allSettled(earlier).then(work) : work();
    if (!(started instanceof Promise)) return started;
    const result = started.finally(() => {
      if (this.#busy === result) this.#busy = undefined;
    });
    return (this.#busy = result);
  }
}
