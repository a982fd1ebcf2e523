// Makes the page show what is wanted. Each change cancels the attempt before it, which then touches nothing.

import { CONTEXT_LOST, explainEnd, explainModel, explainPicture, explainRange } from "./explain.js";
import { openModel } from "./model/open.js";
import { recipeFor } from "./model/recipe.js";
import { showSettings, showSizes } from "./page/controls.js";
import { $ } from "./page/dom.js";
import { offerResult, refuseDownloads, withdrawResult } from "./page/download.js";
import { showFacts } from "./page/facts.js";
import { showFindings } from "./page/findings.js";
import { showBusy, showFailure, showNoPicture, showNotice, showOriginal, showResult } from "./page/stage.js";
import { SAMPLE_PHOTO, WEBCAM, openPicture, sizeWithin } from "./picture.js";
import { Slot } from "./slot.js";
import { onWanted, retry, want } from "./wanted.js";

const pictures = new Slot(openPicture);
const models = new Slot((choice, signal) => {
  const onProgress = (fraction) => signal.aborted || showBusy("Loading the model", fraction);
  return openModel(choice, { canvas: $("after"), signal, onProgress });
});

let attempt = new AbortController();
let lastGoodPhoto = SAMPLE_PHOTO;

function pictureOf({ usesWebcam, photo }) {
  return usesWebcam ? WEBCAM : photo;
}

function fail(explanation) {
  attempt.abort();
  showFailure(explanation);
  showFacts({});
  showFindings();
  refuseDownloads();
}

/** If a file or the camera fails to open, the previous photo is shown again. The sample photo has no such fallback. */
function giveUpPicture(choice, text) {
  if (choice === SAMPLE_PHOTO) {
    showNoPicture();
    return fail({ text, canRetry: true });
  }
  // A download that waits was meant for this picture, and not for the one before it.
  refuseDownloads();
  if (choice === WEBCAM) want({ usesWebcam: false });
  else want({ photo: choice === lastGoodPhoto ? SAMPLE_PHOTO : lastGoodPhoto });
  showNotice(text);
}

/** Shows the result, and then runs again for the time: once for a photo, and for every frame of a video or the webcam. */
async function play(wanted, model, picture, signal) {
  const recipe = await recipeFor(model, picture, wanted, signal);
  signal.throwIfAborted();
  showSettings(recipe);
  showSizes(wanted.size, picture);
  if (recipe.needsRange) return fail({ text: explainRange(wanted.model) });

  const frame = async () => {
    showOriginal(picture, recipe.size, recipe.isMirrored);
    const start = performance.now();
    const result = await recipe.apply($("before"));
    const milliseconds = performance.now() - start;
    signal.throwIfAborted();
    showResult(result, recipe);
    showFindings(result);
    offerResult(wanted.model, result);
    return milliseconds;
  };
  const facts = {};
  const addFacts = (more) => signal.aborted || showFacts(Object.assign(facts, more));

  // The first frame includes compiling, so its time would mislead.
  await frame();
  addFacts({ inputs: recipe.inputs });
  addFacts({ milliseconds: await frame() });
  model.planFor?.(recipe.inputs).then((plan) => addFacts({ plan }));
  while (picture.isLive) {
    await new Promise(requestAnimationFrame);
    signal.throwIfAborted();
    if (picture.hasEnded()) return giveUpPicture(pictureOf(wanted), explainEnd(pictureOf(wanted)));
    if (!recipe.suitsPicture()) return retry();
    addFacts({ milliseconds: await frame() });
  }
}

async function present(wanted, signal) {
  const choice = pictureOf(wanted);
  const opening = models.get(wanted.model, signal);
  // The picture is shown first, and a failure of the model is told after it.
  opening.catch(() => {});

  let picture;
  try {
    picture = await pictures.get(choice, signal);
  } catch (error) {
    if (!signal.aborted) giveUpPicture(choice, explainPicture(choice, error));
    return;
  }
  try {
    signal.throwIfAborted();
    if (choice !== WEBCAM) lastGoodPhoto = choice;
    showOriginal(picture, sizeWithin(picture, wanted.size));
    showSizes(wanted.size, picture);
    showBusy("Loading the model");
    const model = await opening;
    signal.throwIfAborted();
    showBusy("Running");
    await play(wanted, model, picture, signal);
  } catch (error) {
    if (!signal.aborted) fail(explainModel(wanted.model, error));
  }
}

export function connectPresenter() {
  onWanted((wanted) => {
    attempt.abort();
    attempt = new AbortController();
    showNotice();
    showBusy(wanted.usesWebcam ? "Waiting for the webcam" : "Opening the picture");
    showFacts({});
    showFindings();
    withdrawResult();
    present(wanted, attempt.signal);
  });
  $("retry").onclick = retry;
  $("dismiss").onclick = () => showNotice();
  $("after").addEventListener("webglcontextlost", (event) => {
    // This asks the browser to restore it.
    event.preventDefault();
    fail({ text: CONTEXT_LOST });
  });
  $("after").addEventListener("webglcontextrestored", retry);
}
