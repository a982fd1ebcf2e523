/** Until this long has passed, an answer is worth a busy thread. After it, the GPU's driver may need the core. */
const EAGER_MS = 2;
/** A pause is this share of the wait so far, which bounds how much later an answer is noticed. */
const PAUSE_SHARE = 1 / 64;
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [1, 16];

function pause(waitedMs: number): Promise<void> {
  const ms = Math.min(Math.max(waitedMs * PAUSE_SHARE, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Asks until there is an answer, and lets the page run in between. WebGL has no events for fences or the compiler.
 *
 * A timer that a timer set is held to 4 ms or more. One that a message set is not, so every wait ends with a message.
 * In a hidden tab any timer is held to a second, so there it is messages alone.
 */
export async function poll<T>(ask: () => T | undefined | false): Promise<T> {
  let answer = ask();
  if (answer) return answer;
  const { port1, port2 } = new MessageChannel();
  const start = performance.now();
  let idleSince = start;
  try {
    while (!answer) {
      const isHidden = typeof document !== "undefined" && document.hidden;
      if (performance.now() - start > EAGER_MS && !isHidden) await pause(performance.now() - idleSince);
      await new Promise((resolve) => {
        port1.onmessage = resolve;
        port2.postMessage(null);
      });
      const asked = performance.now();
      answer = ask();
      // A question that takes this long has done a piece of the work, and the next piece need not wait.
      if (performance.now() - asked > SHORTEST_PAUSE_MS) idleSince = performance.now();
    }
    return answer;
  } finally {
    port1.close();
  }
}

/** Lets the page run between two long pieces of work. */
export async function breathe(signal: AbortSignal | undefined): Promise<void> {
  let asked = 0;
  await poll(() => asked++ > 0);
  signal?.throwIfAborted();
}
