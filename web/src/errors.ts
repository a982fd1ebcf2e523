/** The `name` of an `Error` that glownet rejects with. Later versions may add more. */
export type ErrorName =
  | "DownloadError"
  | "InvalidModelError"
  | "UnsupportedError"
  | "InvalidInputError"
  | "TooLargeError"
  | "OutOfMemoryError"
  | "DriverError"
  | "ContextError"
  | "ContextLostError"
  | "DisposedError";

export function failure(name: ErrorName, message: string): Error {
  return Object.assign(new Error(message), { name });
}
