/** The names of the errors that arise on this side of the wasm module. It uses the same ones. */
type Name =
  "InvalidInputError" | "TooLargeError" | "NetworkError" | "ContextError" | "ContextLostError" | "DisposedError";

export function failure(name: Name, message: string): Error {
  return Object.assign(new Error(message), { name });
}
