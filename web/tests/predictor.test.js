// The predictor: its results beside MediaPipe's, its tracks, its drawing, and its manners in a context.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, it } from "node:test";

import { BROWSERS, CASES, useBrowser } from "./support/suite.js";

const WITH_TASKS = { skip: !existsSync(`${CASES}/predictor/thumb.png`) && "there is no folder of trained models" };

function assertAtMost(figures, bounds) {
  for (const [name, bound] of Object.entries(bounds)) {
    assert.ok(figures[name] <= bound, `${name} is ${figures[name]}, which is over ${bound}`);
  }
}

for (const browser of BROWSERS) {
  describe(`a predictor in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("finds a body as MediaPipe does, with its mask", async (test) => {
      const { errors, facts } = await suite.inPage(async ({ loadPredictor, gap, predictions }) => {
        const { modelAt, photo, expected, pointError, maskOf, mean } = predictions;
        const [pose, wanted] = [await loadPredictor(modelAt("pose.task")), (await expected()).pose];
        const { width, height, objects, mask } = await pose.predict(await photo());
        const [{ points, visibility, worldPoints }, person] = [objects[0], await maskOf("pose")];
        const errors = {
          points: pointError(points, wanted.points),
          visibility: gap(visibility, wanted.visibility),
          mask: mean(mask.values.map((value, index) => Math.abs(value - person[index]))),
        };
        const facts = [pose.task, pose.hasMask, width, height, objects.length, worldPoints.length, mask.kind];
        return { errors, facts };
      });
      test.diagnostic(JSON.stringify(errors));
      assert.deepEqual(facts, ["pose", true, 512, 512, 1, 33, "foreground"]);
      assertAtMost(errors, { points: 0.02, visibility: 0.1, mask: 0.02 });
    });

    it("finds a hand as MediaPipe does", WITH_TASKS, async (test) => {
      const { errors, labels, label } = await suite.inPage(async ({ loadPredictor, predictions }) => {
        const { modelAt, photo, expected, pointError } = predictions;
        const [hands, wanted] = [await loadPredictor(modelAt("hand.task")), (await expected()).hand];
        const { objects } = await hands.predict(await photo("thumb"));
        const errors = {
          points: pointError(objects[0].points, wanted.points),
          worldPoints: pointError(objects[0].worldPoints, wanted.world_points),
        };
        return {
          errors,
          labels: objects.map((hand) => [hand.label, hand.handedness.label]),
          label: wanted.handedness.label,
        };
      });
      test.diagnostic(JSON.stringify(errors));
      assert.deepEqual(labels, [[label, label]]);
      assertAtMost(errors, { points: 0.02, worldPoints: 0.02 });
    });

    it("gives a face's blendshapes and matrix as MediaPipe does", WITH_TASKS, async (test) => {
      const errors = await suite.inPage(async ({ loadPredictor, gap, predictions }) => {
        const { modelAt, photo, expected, pointError } = predictions;
        const [faces, wanted] = [await loadPredictor(modelAt("face_landmarker.task")), (await expected()).detailedFace];
        const [{ points, blendshapes, matrix }] = (await faces.predict(await photo())).objects;
        const scores = Object.fromEntries(blendshapes.map(({ label, score }) => [label, score]));
        const inOrder = wanted.blendshapes.map(({ label }) => scores[label]);
        return {
          points: pointError(points, wanted.points),
          blendshapes: gap(
            inOrder,
            wanted.blendshapes.map(({ score }) => score),
          ),
          rotation: gap(matrix.slice(0, 12), wanted.matrix.slice(0, 12)),
          centimetres: gap(matrix.slice(12), wanted.matrix.slice(12)),
        };
      });
      test.diagnostic(JSON.stringify(errors));
      assertAtMost(errors, { points: 0.01, blendshapes: 0.02, rotation: 0.01, centimetres: 0.2 });
    });

    it("finds a face as MediaPipe does, tracks it, and draws meanwhile", async (test) => {
      const { errors, tracks, drawn } = await suite.inPage(async ({ loadPredictor, pixelsOf, predictions }) => {
        const { modelAt, photo, expected, pointError, moved, meanChange } = predictions;
        const [faces, image] = [await loadPredictor(modelAt("face.task")), await photo()];
        const wanted = (await expected()).face.points;
        const errorAt = (shift, { points }) =>
          pointError(
            points,
            wanted.map(([x, y]) => [x + shift, y]),
          );
        // The landmarks are measured after the detector's results have come, so they would be those of the blank picture
        // if drawing used the same texture.
        const [underWay, blank] = [faces.predict(image), new ImageData(512, 512)];
        await faces.draw(blank);
        const [still] = (await underWay).objects;

        await faces.draw(image);
        const [before, after, [left, top, right, bottom]] = [pixelsOf(image), pixelsOf(faces.canvas), still.box];
        const isInBox = (pixel) => pixel % 512 > left && pixel % 512 < right && pixel >> 9 > top && pixel >> 9 < bottom;
        const drawn = {
          onFace: meanChange(before, after, isInBox),
          below: meanChange(before, after, (pixel) => pixel >> 9 > 300),
        };

        const frames = [0, 1, 2, 3].map((frame) => faces.track(moved(image, 8 * frame), 33 * frame));
        faces.reset();
        frames.push(faces.track(image, 200));
        const tracked = (await Promise.all(frames)).map(({ objects }) => objects[0]);
        const errors = { still: errorAt(0, still), moved: errorAt(24, tracked[3]), cut: errorAt(0, tracked[4]) };
        return { errors, tracks: [still, ...tracked].map(({ track }) => track ?? "none"), drawn };
      });
      test.diagnostic(JSON.stringify({ errors, drawn }));
      assertAtMost(errors, { still: 0.01, moved: 0.03, cut: 0.01 });
      assert.deepEqual(tracks, ["none", 1, 1, 1, 1, 2]);
      assert.ok(drawn.onFace > 5, `the face has changed by ${drawn.onFace} levels`);
      assert.equal(drawn.below, 0);
    });

    it("gives MediaPipe's mask of a person, and blurs or replaces what is behind", async (test) => {
      const { figures, sizes, unread } = await suite.inPage(async ({ loadPredictor, pixelsOf, predictions }) => {
        const { modelAt, photo, maskOf, mean, meanChange } = predictions;
        const [model, image, wanted] = [
          modelAt("selfie_segmentation.tflite"),
          await photo(),
          await maskOf("selfie_segmentation"),
        ];
        const { mask } = await (await loadPredictor(model)).predict(image);
        const selfie = await loadPredictor(model, { readsMask: false });
        const unread = Object.keys(await selfie.predict(image));
        const [before, sizes] = [pixelsOf(image), []];
        const draw = async (target) => {
          await selfie.draw(image, target);
          sizes.push([selfie.canvas.width, selfie.canvas.height]);
          return pixelsOf(selfie.canvas);
        };
        const [blurred, overGreen] = [await draw({ blur: 12 }), await draw({ backdrop: [0, 1, 0] })];
        await draw({ width: 100 });
        const green = before.map((_, index) => (index % 2) * 255);
        const [isPerson, isBehind] = [(pixel) => mask.values[pixel] > 0.999, (pixel) => mask.values[pixel] < 0.001];
        const figures = {
          mask: mean(wanted.map((value, index) => Math.abs(value - mask.values[index]))),
          personInBlur: meanChange(before, blurred, isPerson),
          personOverGreen: meanChange(before, overGreen, isPerson),
          green: meanChange(green, overGreen, isBehind),
          blur: meanChange(before, blurred, isBehind),
        };
        return { figures, sizes, unread };
      });
      test.diagnostic(JSON.stringify(figures));
      assertAtMost(figures, { mask: 0.01, personInBlur: 0.5, personOverGreen: 0.5, green: 0.5 });
      assert.ok(figures.blur > 5, `the background has changed by ${figures.blur} levels`);
      assert.deepEqual(sizes.join(" "), "512,512 512,512 100,100");
      assert.deepEqual(unread, ["width", "height", "classes", "objects"]);
    });

    it("draws a mask while the next one is on its way back", async () => {
      const { draws, gaps } = await suite.inPage(async ({ loadPredictor, pixelsOf, gap, predictions }) => {
        const selfie = await loadPredictor(predictions.modelAt("selfie_segmentation.tflite"));
        const image = await createImageBitmap(await predictions.photo(), { resizeWidth: 64, resizeHeight: 64 });
        const draw = async () => (await selfie.draw(image, { backdrop: [0, 1, 0] }), pixelsOf(selfie.canvas));
        const { mask } = await selfie.track(image, 0);
        const [alone, gaps] = [await draw(), new Set()];
        let [next, draws] = [undefined, 0];
        for (selfie.track(image, 33).then((prediction) => (next = prediction)); !next; draws++) {
          gaps.add(gap(await draw(), alone));
          await new Promise((resolve) => setTimeout(resolve));
        }
        return { draws, gaps: [...gaps.add(gap(next.mask.values, mask.values))] };
      });
      assert.ok(draws > 0);
      assert.deepEqual(gaps, [0]);
    });

    it("classifies as a Hugging Face configuration says, or as the options do", async () => {
      const work = async ({ loadPredictor, outcome }) => {
        const [model, json] = ["/cases/mean_colour.onnx", (value) => new Blob([JSON.stringify(value)])];
        const image = new ImageData(new Uint8ClampedArray([51, 255, 0, 255]), 1);
        const classify = async (options) => {
          const predictor = await loadPredictor(model, options);
          const { classes } = await predictor.predict(image);
          const ranked = classes.map(({ index, label, score }) => `${index} ${label} ${score.toFixed(3)}`);
          return [predictor.task, predictor.labels.join(), ...ranked];
        };
        const normalisation = { image_mean: [0, 0, 0], image_std: [0.5, 0.5, 0.5] };
        const externalData = {
          "config.json": json({ id2label: { 0: "red", 1: "<b>grün</b>", 2: "blue" } }),
          "preprocessor_config.json": json({ size: { width: 32, height: 32 }, ...normalisation }),
        };
        return {
          hub: await classify({ externalData, minScore: 0.11 }),
          bare: await classify({ task: "classify", encoding: { scale: 1 }, labels: ["r", "g", "b"], top: 1 }),
          refused: await outcome(loadPredictor(model, { task: "classify" })),
        };
      };
      // A refused predictor frees the context that it made, which Firefox mentions on the console.
      const { hub, bare, refused } = await suite.inPage(work, undefined, { expected: /context was lost/ });
      // The softmax of (0.4, 2, 0), and that of (0.2, 1, 0).
      assert.deepEqual(hub, ["classify", "red,<b>grün</b>,blue", "1 <b>grün</b> 0.748", "0 red 0.151"]);
      assert.deepEqual(bare, ["classify", "r,g,b", "1 g 0.550"]);
      assert.match(refused, /^InvalidInputError: .*encoding/);
    });

    it("leaves a host's state as it was, makes no object in a steady frame, and frees all", async () => {
      const { drawn, error, ...rest } = await suite.inPage(async (tools) => {
        const { loadPredictor, textureOf, readTexture, countCalls, pixelsOf, outcome, predictions } = tools;
        const { modelAt, photo, expected, pointError, meanChange } = predictions;
        const { disturb, calm, stateOf } = await import("/tests/support/host.js");
        const [context, picture] = [new OffscreenCanvas(8, 8).getContext("webgl2"), await photo()];
        const size = { width: 512, height: 512 };
        const source = { image: textureOf(context, picture), ...size };
        const target = { texture: textureOf(context, new ImageData(512, 512)), ...size };
        disturb(context);
        const [state, changed, counts] = [stateOf(context), new Set(), countCalls(context)];
        const compare = () => Object.entries(stateOf(context)).forEach(([k, v]) => v === state[k] || changed.add(k));
        // The host draws while glownet waits, so the state has to be back then too.
        const checked = async (promise) => {
          compare();
          const timer = setInterval(compare, 50);
          return promise.finally(() => (clearInterval(timer), compare()));
        };
        const faces = await checked(loadPredictor(modelAt("face.task"), { context }));
        const frame = async (time) => {
          const { objects } = await checked(faces.track(source, time));
          await checked(faces.draw(picture, target));
          return objects[0];
        };
        await frame(0);
        const before = { ...counts };
        const { points } = await frame(33);
        const kinds = ["Buffer", "Framebuffer", "Program", "Sampler", "Shader", "Texture", "VertexArray"];
        const made = kinds.filter((kind) => counts[`create${kind}`] !== before[`create${kind}`]);
        const underWay = outcome(faces.track(source, 66));
        faces.dispose();
        faces.reset();
        const late = [await underWay, await outcome(faces.draw(picture))];
        compare();
        const leaked = [...kinds, "Sync"].filter(
          (kind) => counts[kind === "Sync" ? "fenceSync" : `create${kind}`] !== counts[`delete${kind}`],
        );
        calm(context);
        const drawn = meanChange(pixelsOf(picture), readTexture(context, target.texture, size), () => true);
        const error = pointError(points, (await expected()).face.points);
        return { changed: [...changed], made, leaked, late, drawn, error };
      });
      const late = Array(2).fill("DisposedError: the predictor was disposed");
      assert.deepEqual(rest, { changed: [], made: [], leaked: [], late });
      assertAtMost({ error }, { error: 0.02 });
      assert.ok(drawn > 0 && drawn < 3, `the target is ${drawn} levels from the photo`);
    });

    it("rejects while its context is lost, and recovers", async () => {
      const work = async ({ loadPredictor, pattern, outcome }) => {
        const canvas = document.createElement("canvas");
        const next = (type) => new Promise((resolve) => canvas.addEventListener(type, resolve, { once: true }));
        const options = { canvas, task: "classify", encoding: { scale: 1 } };
        const predictor = await loadPredictor("/cases/mean_colour.onnx", options);
        const before = await predictor.predict(pattern());
        const underWay = [predictor.predict(pattern()), predictor.draw(pattern())].map(outcome);
        const [control, lost] = [
          canvas.getContext("webgl2").getExtension("WEBGL_lose_context"),
          next("webglcontextlost"),
        ];
        control.loseContext();
        await lost;
        const outcomes = [...(await Promise.all(underWay)), await outcome(predictor.track(pattern(), 0))];
        setTimeout(() => control.restoreContext());
        await next("webglcontextrestored");
        return { outcomes, before, after: await predictor.predict(pattern()) };
      };
      const { outcomes, before, after } = await suite.inPage(work, undefined, { expected: /context was lost/ });
      for (const outcome of outcomes) assert.match(outcome, /^ContextLostError/);
      assert.equal(before.classes.length, 3);
      assert.deepEqual(after, before);
    });

    it("refuses a damaged bundle and wrong arguments", async () => {
      const work = async ({ loadPredictor, pattern, outcome, predictions }) => {
        const bundle = new Uint8Array(await (await fetch(predictions.modelAt("face.task"))).arrayBuffer());
        const faces = await loadPredictor(bundle);
        const calls = [
          loadPredictor(bundle.subarray(0, 100_000)),
          loadPredictor(bundle.with(100_000, ~bundle[100_000])),
          loadPredictor(bundle, { minscore: 0.5 }),
          loadPredictor(bundle, { minScore: 2 }),
          loadPredictor(bundle, { maxObjects: 1.5 }),
          loadPredictor(bundle, { labels: [1] }),
          loadPredictor(bundle, { task: "faces" }),
          faces.predict("photo.jpg"),
          faces.track(pattern()),
          faces.draw(pattern(), { output: "mask" }),
        ];
        return Promise.all(calls.map(outcome));
      };
      const outcomes = await suite.inPage(work, undefined, { expected: /context.*lost|CONTEXT_LOST/i });
      const causes = [
        /^InvalidModelError: the zip archive is truncated or damaged/,
        /^InvalidModelError: the zip archive is truncated or damaged/,
        /^InvalidInputError: .* has no "minscore"/,
        /^InvalidInputError: .*0\.\.1/,
        /^InvalidInputError: maxObjects is a whole number/,
        /^InvalidInputError: labels is an array of strings/,
        /^InvalidInputError: task is one of .*"classify"/,
        /^InvalidInputError: a picture is an image/,
        /^InvalidInputError: track takes a frame's time/,
        /^InvalidInputError: .* names no output/,
      ];
      for (const [index, cause] of causes.entries()) assert.match(outcomes[index], cause);
    });
  });
}
