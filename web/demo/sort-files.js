// Tells models from photos and videos, by their first bytes where those say, and by their names otherwise.

/* eslint-disable no-control-regex -- These match bytes. */
const PHOTO_START = /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|....ftyp(avif|heic))/s;
const VIDEO_START = /^(\x1aE\xdf\xa3|....ftyp(iso|mp4|qt|M4V|avc))/s;
/** MediaPipe's bundles are zips, with a few bytes of padding in front. */
const ZIP_START = /^.{0,3}PK\x03\x04/s;
const TFLITE_START = /^....TFL3/s;
/** ONNX has no signature. Its files start with a small version number, and then the tag of a later field. */
const ONNX_START = /^\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]/;
/* eslint-enable no-control-regex */

/** Other frameworks' files count too, so that the visitor is told what they are. */
const MODEL_NAME = /\.(onnx|tflite|task|ort|pt|pth|pb|h5|keras|safetensors|gguf)$/i;

async function startOf(file) {
  // A dropped folder cannot be read.
  const bytes = await file
    .slice(0, 12)
    .arrayBuffer()
    .catch(() => []);
  return String.fromCharCode(...new Uint8Array(bytes));
}

export async function isBundle(file) {
  return /\.task$/i.test(file.name) && ZIP_START.test(await startOf(file));
}

export async function isVideo(file) {
  const start = await startOf(file);
  return VIDEO_START.test(start) || (file.type.startsWith("video/") && !PHOTO_START.test(start));
}

/** A video counts among the photos. */
async function kindOf(file) {
  const start = await startOf(file);
  if (PHOTO_START.test(start) || VIDEO_START.test(start)) return "photos";
  if (TFLITE_START.test(start) || ONNX_START.test(start) || MODEL_NAME.test(file.name)) return "models";
  return /^(image|video)\//.test(file.type) ? "photos" : "others";
}

export async function sortFiles(files) {
  const kinds = await Promise.all(files.map(kindOf));
  const sorted = { models: [], photos: [], others: [] };
  for (const [index, file] of files.entries()) sorted[kinds[index]].push(file);
  return sorted;
}
