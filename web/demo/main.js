import { load } from "./lib/index.js";

const ENCODINGS = {
  bytes: { scale: 255 },
  unit: { scale: 1 },
  signed: { mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5] },
};

const $ = (id) => document.getElementById(id);
const [before, after, styles] = [$("before"), $("after"), $("controls").elements.style];

// A model is a bundled style's name or a file. `wanted` is what the visitor chose, and `loaded` what `network` runs.
let [wanted, loaded, ownModel, network] = ["starry"];
let photo, video;
let [isStale, isPainting] = [false, false];
/** The network and the size of the last frame. The first frame after a change includes compiling. */
let warm = {};

function showActivity(text, fraction) {
  $("stage").ariaBusy = text !== undefined;
  $("activity").textContent = text ?? "";
  if (fraction === undefined) $("progress").removeAttribute("value");
  else $("progress").value = fraction;
}

function showError(text) {
  $("error").hidden = text === undefined;
  $("error").textContent = text ?? "";
}

function showModel() {
  styles.value = wanted instanceof File ? "own" : wanted;
  $("range-row").hidden = !(wanted instanceof File);
}

/** Draws the picture at the chosen size. The bundled styles want sides that are multiples of 4. */
function drawBefore() {
  const [width, height] = video ? [video.videoWidth, video.videoHeight] : [photo.width, photo.height];
  const scale = Math.min(1, $("size").value / Math.max(width, height));
  [before.width, before.height] = [width, height].map((side) => Math.max(16, Math.round((side * scale) / 4) * 4));
  const context = before.getContext("2d");
  Object.assign(context, { imageSmoothingQuality: "high", fillStyle: "white" });
  context.fillRect(0, 0, before.width, before.height);
  if (video) context.setTransform(-1, 0, 0, 1, before.width, 0);
  context.drawImage(video ?? photo, 0, 0, before.width, before.height);
  $("picture").style.setProperty("--aspect", width / height);
}

async function paint(painter, model) {
  const encoding = ENCODINGS[model instanceof File ? $("range").value : "bytes"];
  const size = `${before.width} × ${before.height}`;
  const frame = async () => {
    const start = performance.now();
    await painter.render({ image: before, encoding }, { encoding });
    await painter.finish();
    return performance.now() - start;
  };
  const isWarm = warm.painter === painter && warm.size === size;
  if (!video || !isWarm) showActivity("Painting");
  if (!isWarm) await frame();
  warm = { painter, size };
  const ms = await frame();
  $("time").value = `${ms.toFixed(ms < 100 ? 1 : 0)} ms at ${size}`;
  $("download").disabled = false;
}

/** The old model stays until the new one has painted a frame. */
async function change(model) {
  const isOwn = model instanceof File;
  let candidate;
  try {
    showActivity("Loading the model");
    const onProgress = (bytes, total) => showActivity("Loading the model", total && bytes / total);
    candidate = await load(isOwn ? model : `styles/${model}.onnx`, { canvas: after, onProgress });
    await paint(candidate, model);
  } catch (error) {
    candidate?.dispose();
    if (error.name === "ContextLostError") throw error;
    showError(`${isOwn ? model.name : "This style"} cannot be used: ${error.message}`);
    if (wanted === model && loaded) [wanted, isStale] = [loaded, true];
    return showModel();
  }
  network?.dispose();
  [network, loaded] = [candidate, model];
  if (isOwn) [ownModel, $("own-name").textContent, $("own").hidden] = [model, model.name, false];
  showModel();
}

/** Paints until the picture shows what is chosen. Changes made in the meantime are taken together. */
async function refresh() {
  isStale = true;
  if (isPainting) return;
  isPainting = true;
  try {
    while ((isStale || (video && network)) && (video || photo)) {
      isStale = false;
      drawBefore();
      await (wanted === loaded ? paint(network, loaded) : change(wanted));
      if (!isStale) showActivity();
      if (video) await new Promise(requestAnimationFrame);
    }
  } catch (error) {
    showError(`The picture could not be painted: ${error.message}`);
  }
  showActivity();
  isPainting = false;
}

function update() {
  showError();
  refresh();
}

function stopWebcam() {
  video?.srcObject.getTracks().forEach((track) => track.stop());
  [video, $("webcam").ariaPressed] = [undefined, false];
}

async function toggleWebcam() {
  if (video) {
    stopWebcam();
    return update();
  }
  if (!navigator.mediaDevices) return showError("The webcam needs a page served over HTTPS or from localhost.");
  $("webcam").disabled = true;
  try {
    const srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 1280 } });
    srcObject.getVideoTracks()[0].onended = () => video && toggleWebcam();
    const element = Object.assign(document.createElement("video"), { srcObject, muted: true, playsInline: true });
    await element.play();
    [video, $("webcam").ariaPressed] = [element, true];
    update();
  } catch (error) {
    showError(`The webcam could not be started: ${error.message}`);
  }
  $("webcam").disabled = false;
}

async function openPhoto(file) {
  try {
    photo = await createImageBitmap(file);
  } catch {
    return showError(`${file.name} is not a picture that this browser can read, or an .onnx model.`);
  }
  stopWebcam();
  update();
}

function choose(model) {
  wanted = model;
  update();
}

function download() {
  after.toBlob((blob) => {
    const name = `glownet-${loaded instanceof File ? loaded.name.replace(/\.onnx$/i, "") : loaded}.png`;
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

function listen() {
  for (const radio of styles) radio.onchange = () => choose(radio.value === "own" ? ownModel : radio.value);
  for (const [id, open] of Object.entries({ photo: openPhoto, model: choose })) {
    $(id).onchange = ({ target }) => {
      if (target.files[0]) open(target.files[0]);
      target.value = "";
    };
  }
  $("size").onchange = $("range").onchange = update;
  $("split").oninput = ({ target }) => $("picture").style.setProperty("--split", `${target.value}%`);
  $("webcam").onclick = toggleWebcam;
  $("download").onclick = download;
  after.addEventListener("webglcontextlost", (event) => {
    event.preventDefault();
    [warm, $("download").disabled] = [{}, true];
  });
  after.addEventListener("webglcontextrestored", update);
  document.ondragover =
    document.ondragleave =
    document.ondrop =
      (event) => {
        event.preventDefault();
        document.body.classList.toggle("dropping", event.type === "dragover");
        if (event.type !== "drop") return;
        for (const file of event.dataTransfer.files) (/\.onnx$/i.test(file.name) ? choose : openPhoto)(file);
      };
}

/** A size that the device is likely to paint promptly, or nothing where there is no WebGL2. */
function startingSize() {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) return undefined;
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  const isSoftware = /swiftshader|llvmpipe|software/i.test(
    gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER),
  );
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return isSoftware ? 256 : matchMedia("(pointer: coarse)").matches ? 512 : 720;
}

const size = startingSize();
if (size) {
  $("size").value = size;
  listen();
  await openPhoto(new File([await (await fetch("photo.jpg")).blob()], "photo.jpg"));
} else {
  $("unsupported").hidden = false;
  document.querySelector("main").hidden = true;
}
