// Takes the files that are picked or dropped.

import { sortFiles } from "../sort-files.js";
import { wantLater } from "../wanted.js";
import { $ } from "./dom.js";
import { showNotice } from "./stage.js";

const LINK_DROPPED = "This page opens files, not links or text. Save the photo or the model, and drop that file.";

/** Why the files do not suit the `purpose` of the button that picked them, if they do not. A drop has no purpose. */
function objectionTo({ models: [model], photos: [photo], others: [other] }, purpose) {
  if (purpose === "photo" && model) return `${model.name} is a model, not a photo. Use “Open your own model” for it.`;
  if (model) return undefined;
  if (purpose === "model" && photo) return `${photo.name} is a picture, not a model. Use “Photo or video” for it.`;
  if (photo) return undefined;
  return `${other.name} is neither a photo nor a video, nor an .onnx, .tflite or .task model. If it holds weights, open it together with its model.`;
}

async function take(files, purpose) {
  const want = wantLater();
  const sorted = await sortFiles(files);
  const objection = objectionTo(sorted, purpose);
  if (objection) return showNotice(objection);

  const [model, ...moreModels] = sorted.models;
  const [photo, ...morePhotos] = sorted.photos;
  const externalData = Object.fromEntries(sorted.others.map((file) => [file.name, file]));
  want({
    ...(model && { model: { name: model.name, file: model, externalData }, settings: {} }),
    ...(photo && { photo: { name: photo.name, file: photo }, usesWebcam: false }),
  });
  const unused = [...moreModels, ...morePhotos, ...(model ? [] : sorted.others)].map((file) => file.name);
  if (unused.length)
    showNotice(`The page takes one model and one photo at a time, so it left out ${unused.join(", ")}.`);
}

export function connectFiles() {
  for (const purpose of ["model", "photo"]) {
    const picker = $(`${purpose}-file`);
    picker.onchange = () => {
      if (picker.files.length) take([...picker.files], purpose);
      // Otherwise the same file could not be picked twice.
      picker.value = "";
    };
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
    });
  }
  document.addEventListener("drop", ({ dataTransfer: { files } }) => {
    if (files.length) take([...files]);
    else showNotice(LINK_DROPPED);
  });
}
