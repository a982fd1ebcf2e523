// The effects, and other models that give results.

import assert from "node:assert/strict";
import { it } from "node:test";

import { assertFailed } from "./expectations.js";

export function testResults(suite) {
  it("downloads the blur only on a click, and blurs the background but not the person", async () => {
    const { early, background, face, file } = await suite.inPage(async () => {
      const { openDemo, change } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      const early = demo.requests.map(({ url }) => url.pathname).filter((path) => path.includes("mediapipe"));
      demo.chooseModel("blur");
      await demo.settled();
      const changeIn = (box) => change(demo.$("#before"), demo.$("#after"), box);
      const [background, face] = [changeIn([370, 20, 100, 150]), changeIn([195, 90, 60, 60])];
      return { early, background, face, file: await demo.download() };
    });
    assert.deepEqual(early, []);
    assert.ok(background > 8 && face < 1, `the background changed by ${background}, and the face by ${face}`);
    assert.deepEqual([file.name, file.width], ["glownet-blur.png", 512]);
  });

  it("draws the sample's pose and face", async () => {
    const [pose, face] = await suite.inPage(async () => {
      const { openDemo, change } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      const steps = [];
      for (const effect of ["pose", "face"]) {
        demo.chooseModel(effect);
        const { findings } = await demo.settled();
        const changeIn = (box) => change(demo.$("#before"), demo.$("#after"), box);
        steps.push({ findings, onFace: changeIn([195, 90, 60, 60]), inCorner: changeIn([452, 0, 60, 60]) });
      }
      return steps;
    });
    assert.match(pose.findings.join(), /^person \d+%$/);
    assert.match(face.findings.join(), /^face \d+%$/);
    for (const { onFace, inCorner } of [pose, face]) assert.ok(onFace > 2 && inCorner < 0.5, `${onFace}, ${inCorner}`);
  });

  it("says that the sample has no hands, and offers the webcam", async () => {
    const { photo, webcam, focused } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      demo.chooseModel("hand");
      const photo = await demo.settled();
      demo.$("#use-webcam").focus();
      demo.$("#use-webcam").click();
      return { photo, webcam: await demo.settled(), focused: demo.window.document.activeElement.id };
    });
    assert.deepEqual([photo.findings, photo.absence], [[], "This photo shows no hands. Try your own."]);
    assert.deepEqual([webcam.absence, focused], ["Hold a hand up to the camera.", "stage"]);
  });

  it("lists a detector's labels as text, offers a segmenter's views, and says what a bundle lacks", async () => {
    const { detector, images, views, bundle } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const detector = await demo.tryModel("yolo", demo.photo({ width: 32, right: [240, 80, 40] }));
      const images = demo.all("#findings img").length;
      const bytesOf = async (name) => (await fetch(`/dist/mediapipe/${name}`)).arrayBuffer();
      await demo.drop(demo.file("selfie.tflite", await bytesOf("selfie_segmentation.tflite")));
      await demo.settled();
      demo.select("view", "cutout");
      const views = { cutout: await demo.settled(), names: demo.all("#view option").map(({ text }) => text) };
      await demo.drop(demo.file("torn.task", (await bytesOf("face.task")).slice(0, 1000)));
      return { detector, images, views, bundle: await demo.settled() };
    });
    assert.deepEqual([detector.findings, images], [["<img src=x> 94%"], 0]);
    assert.deepEqual(views.names, ["Results", "Blurred background", "No background"]);
    assert.ok(views.cutout.after.left[3] < 128, "a picture of nobody is all background");
    assertFailed(bundle, /^torn.task cannot be read: .*zip/);
  });
}

/** The video is recorded in the page, which not every browser can do. */
export function testVideo(suite) {
  it("follows a video, in which an object comes and goes", async () => {
    const { red, black } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.tryModel("yolo", demo.video());
      await demo.until(() => demo.isVisible("#absence"));
      const black = demo.shown();
      await demo.until(() => demo.$("#findings li"));
      return { black, red: demo.shown() };
    });
    assert.deepEqual([black.findings, black.absence], [[], "The model finds no object in this picture."]);
    assert.deepEqual([red.findings.length, red.absence, red.after.width], [1, undefined, 64]);
  });
}
