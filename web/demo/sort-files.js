// Tells models from photos, by their first bytes where those say, and by their names otherwise.

/* eslint-disable no-control-regex -- These match bytes. */
const PHOTO_START = /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|....ftyp(avif|heic))/s;
const TFLITE_START = /^....TFL3/s;
/** ONNX has no signature. Its files start with a small version number, and then the tag of a later field. */
const ONNX_START = /^\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]/;
/* eslint-enable no-control-regex */

/** Other frameworks' files count too, so that the visitor is told what they are. */
const MODEL_NAME = /\.(onnx|tflite|task|ort|pt|pth|pb|h5|keras|safetensors|gguf)$/i;

async function kindOf(file) {
  // A dropped folder cannot be read.
  const bytes = await file
    .slice(0, 12)
    .arrayBuffer()
    .catch(() => []);
  const start = String.fromCharCode(...new Uint8Array(bytes));
  if (PHOTO_START.test(start)) return "photos";
  if (TFLITE_START.test(start) || ONNX_START.test(start) || MODEL_NAME.test(file.name)) return "models";
  return file.type.startsWith("image/") ? "photos" : "others";
}

export async function sortFiles(files) {
  const kinds = await Promise.all(files.map(kindOf));
  const sorted = { models: [], photos: [], others: [] };
  for (const [index, file] of files.entries()) sorted[kinds[index]].push(file);
  return sorted;
}
