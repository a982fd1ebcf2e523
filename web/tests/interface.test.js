// Loading, arrays, pictures and errors, on a canvas that glownet owns.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { BROWSERS, useBrowser } from "./support/suite.js";

for (const browser of BROWSERS) {
  describe(`the package in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("loads from a URL with progress, a Blob, a buffer and part of one", async () => {
      const { ports, progress, size } = await suite.inPage(async ({ load }) => {
        const url = new URL("/dist/styles/wave.onnx", location);
        const buffer = await (await fetch(url)).arrayBuffer();
        const padded = new Uint8Array(buffer.byteLength + 9);
        padded.set(new Uint8Array(buffer), 5);
        const [ports, progress] = [[], []];
        for (const source of [url, new Blob([buffer]), buffer, padded.subarray(5, -4)]) {
          ports.push((await load(source, { onProgress: (...counts) => progress.push(counts) })).inputs);
        }
        return { ports, progress, size: buffer.byteLength };
      });
      const layout = { axes: "nchw", channels: 3, height: undefined, width: undefined };
      const port = { name: "image", type: "float32", shape: [1, 3, "height", "width"], layout };
      assert.deepEqual(ports, Array(4).fill([port]));
      assert.deepEqual(progress.at(-1), [size, size]);
    });

    it("takes and gives each kind of typed array", async () => {
      const outputs = await suite.inPage(async ({ load }) => {
        const outputs = await (
          await load("/cases/types.onnx")
        ).run([
          { data: new Float32Array([9, 1.5, 2049, 9]).subarray(1, 3), shape: [2] },
          { data: new BigInt64Array([-3n, 100000001n]), shape: [2] },
          { data: new Uint8Array([1, 0]), shape: [2] },
        ]);
        return outputs.map(({ type, data }) => `${type} ${data.constructor.name} ${data}`);
      });
      assert.deepEqual(outputs, [
        "float16 Float32Array 3,4096",
        "int64 BigInt64Array -6,200000002",
        "bool Uint8Array 0,1",
      ]);
    });

    it("answers calls in order, each with the data that it was given", async () => {
      const results = await suite.inPage(async ({ load, outcome }) => {
        const network = await load("/cases/invert.onnx");
        const data = new Float32Array(6);
        const run = (value, shape) => network.run([{ data: data.fill(value), shape }]);
        const calls = [run(2, [1, 3, 1, 2]), outcome(run(3, [1, 2, 3, 1])), run(4, [1, 3, 2, 1])];
        return (await Promise.all(calls)).map((result) => result[0].data?.[5] ?? result.split(":")[0]);
      });
      assert.deepEqual(results, [-1, "InvalidInputError", -3]);
    });

    it("rejects with an Error that names the cause, and works afterwards", async () => {
      const outcomes = await suite.inPage(
        async ({ load, outcome, pattern }) => {
          const network = await load("/cases/invert.onnx");
          const [data, shape] = [new Float32Array(3), [1, 3, 1, 1]];
          const taken = new OffscreenCanvas(1, 1);
          taken.getContext("2d");
          const style = await (await fetch("/dist/styles/wave.onnx")).arrayBuffer();
          const gl = network.canvas.getContext("webgl2");
          const [empty, integers] = [0, 1].map(() => gl.createTexture());
          for (const texture of [empty, integers]) gl.bindTexture(gl.TEXTURE_2D, texture);
          gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8UI, 2, 2);
          const size = { width: 2, height: 2 };
          const withoutMemory = () => {
            gl.getError = () => (delete gl.getError, gl.OUT_OF_MEMORY);
            return network.run([{ data, shape }]);
          };
          const calls = {
            "^InvalidModelError": () => load(style.slice(0, 1000)),
            "^UnsupportedError: unsupported operators: Imagine": () => load("/cases/unknown.onnx"),
            "^DownloadError: /none.onnx: the server answered 404": () => load("/none.onnx"),
            "^DownloadError: .* a web page": () => load("/dist/index.html"),
            "^AbortError": () => load("/cases/invert.onnx", { signal: AbortSignal.abort() }),
            "^InvalidInputError: a model is": () => load(7),
            "^InvalidInputError: precision": () => load(style, { precision: "f8" }),
            "^ContextError: .* another kind of context": () => load(style, { canvas: taken }),
            "^ContextError: .* not a WebGL2": () =>
              load(style, { context: new OffscreenCanvas(1, 1).getContext("webgl") }),
            "^InvalidInputError: run takes an array": () => network.run({ data, shape }),
            "^InvalidInputError: the model takes 1 inputs": () => network.run([]),
            "^InvalidInputError: .* but 12 were given": () => network.run([{ data, shape: [1, 3, 2, 2] }]),
            "^InvalidInputError: .* given int32": () => network.run([{ data: new Int32Array(3), shape }]),
            "^InvalidInputError: .* typed array": () => network.run([{ data: [1, 2, 3], shape }]),
            "^InvalidInputError: a shape is": () => network.run([{ data, shape: [1, 3, -1, 1.5] }]),
            "^InvalidInputError: .* a typed array, .* or a picture": () => network.run([data]),
            "^InvalidInputError: a picture is": () => network.render(null),
            "^InvalidInputError: .* not loaded yet": () => network.render(document.createElement("video")),
            "^InvalidInputError: .* std other than 0": () =>
              network.render({ image: pattern(), encoding: { scale: 0 } }),
            "^InvalidInputError: .* from 1 up": () => network.render(pattern(), { width: 0 }),
            "^TooLargeError: the picture": () => network.render(new ImageData(40000, 1)),
            "^TooLargeError": () => network.render({ image: pattern(), width: 60000, height: 60000 }),
            "^InvalidInputError: a target is": () => network.render(pattern(), empty),
            "^InvalidInputError: the target has no storage": () =>
              network.render(pattern(), { texture: empty, ...size }),
            "^InvalidInputError: the source has an integer format": () => network.render({ image: integers, ...size }),
            "^OutOfMemoryError": withoutMemory,
            "^resolved": () => network.run([{ data, shape }]),
          };
          const outcomes = [];
          for (const [expected, call] of Object.entries(calls)) outcomes.push([await outcome(call()), expected]);
          return outcomes;
        },
        null,
        { expected: /404|Attachment has no width or height/ },
      );
      assert.deepEqual(
        outcomes.filter(([actual, expected]) => !new RegExp(expected).test(actual)),
        [],
      );
    });

    it("renders each kind of picture to its canvas", async () => {
      const gaps = await suite.inPage(async ({ load, pattern, inverted, pixelsOf, gap }) => {
        const data = pattern(16, 12);
        const canvas = Object.assign(document.createElement("canvas"), { width: 16, height: 12 });
        const srcObject = canvas.captureStream();
        canvas.getContext("2d").putImageData(data, 0, 0);
        // Its size on the page must not matter.
        const image = Object.assign(new Image(5, 5), { src: canvas.toDataURL() });
        const video = Object.assign(document.createElement("video"), { srcObject, muted: true });
        await Promise.all([image.decode(), video.play()]);
        const [bitmap, frame] = [await createImageBitmap(data), new VideoFrame(canvas, { timestamp: 0 })];

        const network = await load("/cases/invert.onnx", { canvas: document.createElement("canvas") });
        const gaps = {};
        for (const [name, source] of Object.entries({ data, canvas, image, video, bitmap, frame })) {
          await network.render(new ImageData(3, 3));
          await network.render(source);
          await network.finish();
          // A video keeps its colours at half the resolution.
          const expected = source === video ? pixelsOf(await createImageBitmap(video)) : data.data;
          gaps[name] = gap(pixelsOf(network.canvas), inverted(expected));
        }
        frame.close();
        return gaps;
      });
      assert.deepEqual(gaps, { data: 0, canvas: 0, image: 0, video: 0, bitmap: 0, frame: 0 });
    });

    it("gives its canvas the size of the output, or the one asked for", async () => {
      const sizes = await suite.inPage(async ({ load, pattern }) => {
        const network = await load("/cases/double.onnx");
        const sizeAfter = (...rest) =>
          network.render(...rest).then(() => [network.canvas.width, network.canvas.height]);
        return [
          await sizeAfter(pattern(13, 10)),
          await sizeAfter({ image: pattern(), width: 4, height: 3 }),
          await sizeAfter(pattern(), { width: 7, height: 9 }),
        ].join(" ");
      });
      assert.equal(sizes, "26,20 8,6 7,9");
    });

    it("encodes a picture for a run that gives arrays", async () => {
      const { data, shape } = await suite.inPage(async ({ load }) => {
        const encoding = { scale: 255, channels: "bgr", mean: [1, 2, 3], std: [1, 2, 4] };
        const network = await load("/cases/invert.onnx", { encoding });
        const [{ data, shape }] = await network.run([new ImageData(new Uint8ClampedArray([43, 102, 201, 255]), 1)]);
        return { data: [...data].map((value) => Number(value.toFixed(3))), shape };
      });
      assert.deepEqual({ data, shape }, { data: [1 - 200, 1 - 50, 1 - 10], shape: [1, 3, 1, 1] });
    });

    it("renders a style in a worker as onnxruntime does", async () => {
      const gap = await suite.inPage(async ({ fetchCase, pixelsOf, gap }) => {
        const { inputs, outputs } = await fetchCase("/cases/styles/starry");
        const [, , height, width] = inputs[0].shape;
        const interleave = ({ data }) =>
          Uint8ClampedArray.from(
            { length: width * height * 4 },
            (_, i) => data[(i % 4) * width * height + (i >> 2)] ?? 255,
          );
        const worker = new Worker("/tests/support/worker.js", { type: "module" });
        const canvas = document.createElement("canvas").transferControlToOffscreen();
        worker.postMessage({ canvas, picture: new ImageData(interleave(inputs[0]), width) }, [canvas]);
        const { data } = await new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }));
        if (data instanceof Error) throw data;
        return gap(pixelsOf(data), interleave(outputs[0]));
      });
      assert.ok(gap <= 1, `a pixel is off by ${gap}`);
    });
  });
}
