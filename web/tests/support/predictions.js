// Runs in the page: fetches the cases that oracle/predictor_results.py wrote, and compares predictions with them.

export const modelAt = (name) => `/predictor/${name}`;

export const expected = async () => (await fetch("/predictor/expected.json")).json();

export async function photo(name = "astronaut") {
  return createImageBitmap(await (await fetch(`/predictor/${name}.png`)).blob());
}

export async function maskOf(model) {
  return new Float32Array(await (await fetch(`/predictor/${model}.f32`)).arrayBuffer());
}

/** The picture, moved to the right over black. */
export function moved(image, pixels) {
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d", { alpha: false }).drawImage(image, pixels, 0);
  return canvas;
}

export const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** The mean distance in x and y from the wanted points, as a share of the diagonal of their box. */
export function pointError(found, wanted) {
  if (found.length !== wanted.length) return Infinity;
  const extent = (axis) => Math.max(...wanted.map((p) => p[axis])) - Math.min(...wanted.map((p) => p[axis]));
  const distances = wanted.map(([x, y], index) => Math.hypot(found[index][0] - x, found[index][1] - y));
  return mean(distances) / Math.hypot(extent(0), extent(1));
}

/** The mean difference of two pictures' bytes, over the pixels whose index `counts`. */
export function meanChange(a, b, counts) {
  return mean(a.flatMap((part, index) => (counts(index >> 2) ? Math.abs(part - b[index]) : [])));
}
