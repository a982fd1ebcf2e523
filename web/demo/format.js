// Numbers and shapes as the page writes them.

export function formatShape(shape) {
  return shape.join("×") || "scalar";
}

export function formatNumber(number) {
  if (!Number.isFinite(number)) return String(number);
  const size = Math.abs(number);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return number.toExponential(1);
  return String(size >= 100 ? Math.round(number) : Number(number.toPrecision(3)));
}

export function formatBytes(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${formatNumber(bytes / 1e6)} MB`;
}
