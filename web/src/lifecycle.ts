import { contextLost, releaseContext } from "./context.js";
import { failure } from "./errors.js";
import type { Settings } from "./textures.js";

/** What a network or a predictor is made of. The model outlives a lost context. @internal */
export interface Parts<Model> {
  model: Model;
  gl: WebGL2RenderingContext;
  ownsContext: boolean;
  settings: Settings;
}

/** Starts a session when one is needed, and ends it when the context is lost or its owner is disposed. @internal */
export class Lifecycle<Session extends { end(reason: Error): void }> {
  readonly #owner: "network" | "predictor";
  readonly #parts: Parts<{ free(): void }>;
  readonly #start: () => Session;
  #session: Session | undefined;
  #isDisposed = false;

  constructor(owner: "network" | "predictor", parts: Parts<{ free(): void }>, start: () => Session) {
    this.#owner = owner;
    this.#parts = parts;
    this.#start = start;
    parts.gl.canvas.addEventListener("webglcontextlost", this.#onLost);
  }

  /** The session, if there is one now. */
  get current(): Session | undefined {
    return this.#session;
  }

  /** The session, which is started if need be. It throws while the context is lost, and after disposal. */
  live(): Session {
    this.throwIfDisposed();
    if (this.#parts.gl.isContextLost()) throw contextLost();
    return (this.#session ??= this.#start());
  }

  throwIfDisposed(): void {
    if (this.#isDisposed) throw this.#disposed();
  }

  dispose(): void {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    const { gl, model, ownsContext } = this.#parts;
    gl.canvas.removeEventListener("webglcontextlost", this.#onLost);
    this.#end(this.#disposed());
    model.free();
    if (ownsContext) releaseContext(gl);
  }

  #onLost = (event: Event): void => {
    // This asks the browser to restore the context. For an app's own, that is the app's to decide.
    if (!this.#parts.settings.isAppContext) event.preventDefault();
    this.#end(contextLost());
  };

  #disposed(): Error {
    return failure("DisposedError", `the ${this.#owner} was disposed`);
  }

  #end(reason: Error): void {
    this.#session?.end(reason);
    this.#session = undefined;
  }
}
