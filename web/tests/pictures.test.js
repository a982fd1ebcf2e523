// Fits, crops, ways to draw, tiles, and the kinds of file.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { BROWSERS, useBrowser } from "./support/suite.js";

/** A colour has been through a texture filter, and rounded to 8 bits. */
const LEVELS = 1.51;

function assertNear(errors, levels = LEVELS) {
  assert.ok(Object.keys(errors).length > 0);
  for (const [name, error] of Object.entries(errors)) assert.ok(error <= levels, `${name} is ${error} levels off`);
}

for (const browser of BROWSERS) {
  describe(`pictures in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("fits and crops a picture, and maps points and results back", async () => {
      const { errors, points } = await suite.inPage(async ({ load, hosts }) => {
        const [square, image] = [await load(hosts.modelAt("square")), await hosts.picture("photo")];
        const crop = { centre: [6, 4], size: [8, 8], angle: Math.PI / 2 };
        const [errors, points] = [{}, []];
        for (const [name, source, mapsBack] of [
          ["contained", { fit: "contain", fill: [0.25, 0.5, 1] }, false],
          ["covered", { fit: "cover" }, false],
          ["covered-back", { fit: "cover" }, true],
          ["cropped", { crop }, false],
          ["mapped-back", { crop }, true],
        ]) {
          await square.render({ image, ...source }, { mapsBack });
          errors[name] = await hosts.canvasFrom(name, square);
          const there = square.mapping.toSource.transformPoint({ x: 1, y: 3 });
          const back = square.mapping.toInput.transformPoint(there);
          if (!mapsBack) points.push([there.x, there.y, back.x, back.y].map((value) => value.toFixed(2) * 1).join());
        }
        const same = await load(hosts.modelAt("same"));
        for (const filter of ["area", "bilinear"]) {
          await same.render({ image, width: 4, filter });
          errors[filter] = await hosts.canvasFrom(filter, same);
        }
        return { errors, points };
      });
      assertNear(errors);
      assert.deepEqual(points, ["2,2,1,3", "5,3,1,3", "7,1,1,3"]);
    });

    it("draws an output in each way", async () => {
      const errors = await suite.inPage(async ({ load, hosts }) => {
        const [same, image, errors] = [await load(hosts.modelAt("same")), await hosts.picture("photo"), {}];
        const palette = [
          [1, 0, 0],
          [0, 0, 1],
          [16 / 255, 32 / 255, 48 / 255],
        ];
        for (const [name, target] of Object.entries({
          negative: { channel: 1, range: [1, 0] },
          "auto-range": { channel: 1, range: "auto" },
          "colour-map": { channel: 1, paint: "heat", palette: palette.slice(0, 2), range: [0, 1] },
          classes: { paint: "classes", palette },
          cutout: { channel: 1, paint: "cutout", premultiplied: true },
          "over-colour": { channel: 1, backdrop: [0.25, 0.5, 1] },
          "over-picture": { channel: 1, backdrop: await hosts.picture("backdrop") },
          "over-blur": { channel: 1, blur: 1.5 },
        })) {
          await same.render(image, target);
          errors[name] = await hosts.canvasFrom(name, same);
        }
        return errors;
      });
      assertNear(errors);
    });

    it("keeps a picture's shape for a lone width or height, and gives a cutout its source's size", async () => {
      const sizes = await suite.inPage(async ({ load, pattern, hosts }) => {
        const [double, square] = [await load("/cases/double.onnx"), await load(hosts.modelAt("square"))];
        const [image, sizes] = [pattern(20, 10), []];
        for (const [network, source, target] of [
          [double, { width: 8 }, {}],
          [double, { height: 3 }, {}],
          [double, {}, { width: 6 }],
          [square, {}, { height: 30 }],
          [square, {}, {}],
          [double, { width: 8 }, { blur: 2 }],
        ]) {
          await network.render({ image, ...source }, target);
          sizes.push(`${network.canvas.width}x${network.canvas.height}`);
        }
        return sizes;
      });
      assert.deepEqual(sizes, ["16x8", "12x6", "6x3", "60x30", "8x8", "20x10"]);
    });

    it("sees the same colours in a plain, a premultiplied and an opaque bitmap", async () => {
      const errors = await suite.inPage(async ({ load, gap, hosts }) => {
        const [same, image, errors] = [await load(hosts.modelAt("same")), await hosts.picture("premultiplied"), {}];
        // Browsers round in their own ways as they premultiply. These colours and alphas leave nothing to round.
        image.data.set(image.data.map((part, index) => part - (part % (index % 4 === 3 ? 17 : 15))));
        const opaque = image.data.map((part, index) => (index % 4 === 3 ? 255 : part));
        const measure = async (name, source) => {
          const [{ data }] = await same.run([{ ...source, encoding: { scale: 255 } }]);
          const seen = opaque.map((_, index) => (index % 4 === 3 ? 255 : data[(index % 4) * 128 + (index >> 2)]));
          errors[name] = gap(seen, opaque);
        };
        // WebKit spoils a plain bitmap that it makes straight from an ImageData.
        const canvas = new OffscreenCanvas(image.width, image.height);
        canvas.getContext("2d").putImageData(image, 0, 0);
        for (const [premultiplyAlpha, premultiplied] of [["none"], ["premultiply"], ["premultiply", true]]) {
          const bitmap = await createImageBitmap(canvas, { premultiplyAlpha });
          await measure(`${premultiplyAlpha} ${premultiplied}`, { image: bitmap, premultiplied });
        }
        // A bitmap with no alpha takes another way into its texture.
        const solid = new OffscreenCanvas(image.width, image.height);
        solid.getContext("2d", { alpha: false }).putImageData(new ImageData(opaque, image.width), 0, 0);
        await measure("opaque", { image: await createImageBitmap(solid) });
        return errors;
      });
      assertNear(errors);
    });

    it("feeds and draws a quantised .tflite model as its file says", async () => {
      const { errors, port } = await suite.inPage(
        async ({ apply, load, hosts }) => {
          const [model, image, errors] = ["/cases/hosts/mixer.tflite", await hosts.picture("photo"), {}];
          const network = await load(await fetch(model));
          const [port] = network.inputs;
          for (const [name, encoding] of Object.entries({ automatic: undefined, stated: port.encoding })) {
            await network.render({ image, encoding }, { encoding });
            errors[name] = await hosts.canvasFrom("mixed", network);
          }
          errors.applied = await hosts.levelsFrom("mixed", (await apply(model, image)).data);
          return { errors, port };
        },
        undefined,
        { expected: /context.*lost|CONTEXT_LOST/i },
      );
      assertNear(errors, 0.01);
      assert.deepEqual([port.type, port.quantisation], ["int8", { scale: Math.fround(0.02), zeroPoint: -14 }]);
    });

    it("gives a picture as a .tflite file says, unless its numbers are stated", async () => {
      const errors = await suite.inPage(async ({ load, gap, hosts }) => {
        const [network, image] = [await load("/cases/hosts/float-mixer.tflite"), await hosts.picture("photo")];
        const from = async (name, encoding) => {
          const [{ data }] = await network.run([{ image, encoding }]);
          return gap(data, await hosts.floats(name));
        };
        return {
          automatic: await from("mixed-numbers"),
          axes: await from("mixed-numbers", { axes: "nhwc" }),
          unit: await from("mixed-unit", { scale: 1 }),
        };
      });
      assertNear(errors, 1e-4);
    });

    it("resizes an input of a .tflite file when asked to, and only then", async () => {
      const { error, shapes, refusals } = await suite.inPage(async ({ inspect, load, outcome, gap, hosts }) => {
        const [model, shape] = ["/cases/hosts/resized.tflite", [1, 8, 16, 4]];
        const [input, options] = [
          { data: await hosts.floats("resized-input"), shape },
          { resizeInputs: { t0: shape } },
        ];
        const [saved, resized, found] = [await load(model), await load(model, options), await inspect(model, options)];
        const [{ data }] = await resized.run([input]);
        const shuffler = load("/cases/hosts/shuffler.tflite", { resizeInputs: { x: [1, 3, 16, 16] } });
        return {
          refusals: [await outcome(shuffler), await outcome(saved.run([input]))],
          error: gap(data, await hosts.floats("resized-output")),
          shapes: [resized.outputs[0].shape, found.outputs[0].shape, found.plan.outputShapes[0]],
        };
      });
      assertNear({ error }, 1e-4);
      assert.deepEqual(shapes, Array(3).fill([1, 8, 16, 4]));
      assert.match(refusals[0], /^InvalidInputError: the model cannot be resized .* Reshape/);
      assert.match(refusals[1], /^InvalidInputError: .* was given float32 \[1, 8, 16, 4\]/);
    });

    it("gives any tensor of a model by its name", async () => {
      const { error, refusals } = await suite.inPage(async ({ load, outcome, gap, hosts }) => {
        const model = "/cases/hosts/even.onnx";
        const network = await load(model, { keepTensors: ["small"] });
        const [, small] = await network.run([{ data: (await hosts.floats("odd")).slice(0, 48), shape: [1, 3, 4, 4] }]);
        return {
          error: gap(small.data, await hosts.floats("pooled")),
          refusals: [
            await outcome(load(model, { keepTensors: ["tiny"] })),
            await outcome(load(model, { keepTensors: "small" })),
          ],
        };
      });
      assertNear({ error }, 1e-6);
      assert.match(refusals[0], /^InvalidInputError: .*"tiny"/);
      assert.match(refusals[1], /^InvalidInputError: keepTensors is an array/);
    });

    it("applies a model to a photo, whole or in tiles, with progress and a way to cancel", async () => {
      const found = await suite.inPage(
        async ({ apply, outcome, gap, hosts }) => {
          const [model, poster, shares] = [hosts.modelAt("upscaler"), await hosts.picture("poster", 96), []];
          const whole = await apply(model, poster);
          const tiled = await apply(model, poster, { tile: 32, onProgress: (done) => shares.push(done) });
          const stopper = new AbortController();
          const options = { tile: 32, signal: stopper.signal, onProgress: () => stopper.abort() };
          const style = (tile) => apply("/cases/normalising.onnx", poster, { tile });
          const draw = { channel: 1, backdrop: await hosts.picture("backdrop") };
          const overPicture = await apply(hosts.modelAt("same"), await hosts.picture("photo"), { draw });
          return {
            errors: {
              backdrop: await hosts.levelsFrom("over-picture", overPicture.data),
              whole: await hosts.levelsFrom("upscaled-poster", whole.data),
              tiled: await hosts.levelsFrom("upscaled-poster", tiled.data),
              statistics: gap((await style(32)).data, (await style()).data),
            },
            facts: [tiled.width, tiled.height, new Set(shares).size > 4, shares.at(-1)],
            cancelled: await outcome(apply(model, poster, options)),
          };
        },
        undefined,
        { expected: /context.*lost|CONTEXT_LOST/i },
      );
      assertNear(found.errors);
      assert.deepEqual(found.facts, [192, 128, true, 1]);
      assert.match(found.cancelled, /^AbortError/);
    });

    it("loads weights from a file of their own, and says when it lacks one", async () => {
      const [without, withWrong, ...results] = await suite.inPage(async ({ load, outcome }) => {
        const [model, data] = ["/cases/external.onnx", "/cases/external.data"];
        const run = async (externalData) => {
          const [y] = await (await load(model, { externalData })).run([{ data: new Float32Array([1, 2]), shape: [2] }]);
          return y.data.join();
        };
        const blob = await (await fetch(data)).blob();
        const refusals = [{}, { "other.data": blob }].map((externalData) => outcome(load(model, { externalData })));
        return Promise.all([...refusals, run({ "external.data": data }), run({ "external.data": blob })]);
      });
      for (const refusal of [without, withWrong])
        assert.match(refusal, /^UnsupportedError: .*"external.data".*externalData/);
      assert.deepEqual(results, ["11,22", "11,22"]);
    });

    it("takes a Float16Array", async () => {
      const sum = await suite.inPage(async ({ load }) => {
        const [p] = await (
          await load("/cases/types.onnx")
        ).run([
          { data: new Float16Array([1.5, 2048]), shape: [2] },
          { data: new BigInt64Array(2), shape: [2] },
          { data: new Uint8Array(2), shape: [2] },
        ]);
        return p.data.join();
      });
      assert.equal(sum, "3,4096");
    });

    it("inspects a model, even one that it cannot run", async () => {
      const [fixed, free, shaped, unknown] = await suite.inPage(({ inspect, hosts }) =>
        Promise.all([
          inspect(hosts.modelAt("square")),
          inspect(hosts.modelAt("upscaler")),
          inspect(hosts.modelAt("upscaler"), { shapes: [[1, 3, 5, 7]] }),
          inspect("/cases/unknown.onnx"),
        ]),
      );
      assert.deepEqual([fixed.operators, fixed.plan.outputShapes, free.plan], [{ Relu: 1 }, [[1, 3, 8, 8]], undefined]);
      assert.deepEqual(shaped.plan.outputShapes, [[1, 3, 10, 14]]);
      assert.ok(shaped.plan.passes > 2 && shaped.plan.bytes > 4 * 3 * 140);
      assert.deepEqual([unknown.unsupported, unknown.inputs[0].name, unknown.plan], [["Imagine"], "x", undefined]);
    });
  });
}

describe("the self-test", () => {
  const suite = useBrowser("llvmpipe");

  it("passes", async () => {
    const expected = /READ-usage|GPU stall|CONTEXT_LOST/;
    const checks = await suite.inPage(({ selfTest }) => selfTest(), undefined, { expected });
    assert.ok(checks.length > 10);
    assert.deepEqual(
      checks.filter(({ failure }) => failure),
      [],
    );
  });
});
