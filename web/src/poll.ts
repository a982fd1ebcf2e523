/** For as long as a small network takes, polling does not sleep. Then it does, since the driver may need the core. */
const SPIN_MS = 6;
/** Each sleep lasts this share of the wait so far, which bounds how late a result is noticed. */
const SLEEP_SHARE = 1 / 64;
const [MIN_SLEEP_MS, MAX_SLEEP_MS] = [1, 16];

function sleep(waitedMs: number): Promise<void> {
  const ms = Math.min(Math.max(waitedMs * SLEEP_SHARE, MIN_SLEEP_MS), MAX_SLEEP_MS);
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
      if (performance.now() - start > SPIN_MS && !isHidden) await sleep(performance.now() - idleSince);
      await new Promise((resolve) => {
        port1.onmessage = resolve;
        port2.postMessage(null);
      });
      const asked = performance.now();
      answer = ask();
      // A slow check has done some of the work itself, such as compiling a shader, so the next one need not be delayed.
      if (performance.now() - asked > MIN_SLEEP_MS) idleSince = performance.now();
    }
    return answer;
  } finally {
    port1.close();
  }
}

/** Returns to the event loop once, so that the page stays responsive between two long pieces of work. */
export async function yieldToPage(signal: AbortSignal | undefined): Promise<void> {
  let asked = 0;
  await poll(() => asked++ > 0);
  signal?.throwIfAborted();
}
