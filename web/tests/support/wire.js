// Runs on both sides: JSON that keeps what JSON loses. A NaN that arrived as null would pass `error <= bound`.

const REVIVERS = { number: Number, bigint: BigInt, undefined: () => undefined };

function tagged(value) {
  if (ArrayBuffer.isView(value)) return { $kind: value.constructor.name, $value: [...value] };
  if (Object.is(value, -0)) return { $kind: "number", $value: "-0" };
  const isPlain = !Object.hasOwn(REVIVERS, typeof value) || Number.isFinite(value);
  return isPlain ? value : { $kind: typeof value, $value: String(value) };
}

// A reviver of JSON.parse would drop each undefined.
function revived(value) {
  if (Array.isArray(value)) return value.map(revived);
  if (value === null || typeof value !== "object") return value;
  const { $kind, $value } = value;
  if (!$kind) return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, revived(field)]));
  return Object.hasOwn(REVIVERS, $kind) ? REVIVERS[$kind]($value) : globalThis[$kind].from(revived($value));
}

export const encode = (value) => JSON.stringify(value, (_, part) => tagged(part));
export const decode = (text) => revived(JSON.parse(text));
