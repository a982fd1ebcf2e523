// Sharing a context, losing it, and leaving nothing behind in it.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { BOUNDS } from "./support/cases.js";
import { ALL_BROWSERS, BROWSERS, IS_WIDE, useBrowser } from "./support/suite.js";

for (const browser of IS_WIDE ? ALL_BROWSERS : BROWSERS) {
  describe(`a context in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("gives the same results in any state, and has that state back", async () => {
      const { changed, gaps, error } = await suite.inPage(async (tools) => {
        const { load, pattern, inverted, textureOf, readTexture, gap, fetchCase, relativeError } = tools;
        const { disturb, calm, stateOf } = await import("/tests/support/host.js");
        const context = new OffscreenCanvas(8, 8).getContext("webgl2");
        const [picture, size] = [pattern(13, 10), { width: 13, height: 10 }];
        const [image, ...targets] = [0, 1, 2].map(() => textureOf(context, picture));
        const { inputs, outputs } = await fetchCase("/cases/layers/conv_3x3");
        disturb(context);
        const [state, changed] = [stateOf(context), new Set()];
        const compare = () => Object.entries(stateOf(context)).forEach(([k, v]) => v === state[k] || changed.add(k));
        // The host draws while glownet waits, so the state has to be back then too.
        const checked = async (promise) => {
          compare();
          const result = await promise;
          compare();
          return result;
        };
        const invert = await checked(load("/cases/invert.onnx", { context }));
        const conv = await checked(load("/cases/layers/conv_3x3/model.onnx", { context }));
        await checked(invert.render({ image, ...size }, { texture: targets[0], ...size }));
        await checked(invert.render(picture, { texture: targets[1], ...size }));
        const error = relativeError(await checked(conv.run(inputs)), outputs);
        await checked([invert.dispose(), conv.dispose()]);
        calm(context);
        const gaps = targets.map((texture) => gap(readTexture(context, texture, size), inverted(picture.data)));
        return { changed: [...changed], gaps, error };
      });
      assert.deepEqual({ changed, gaps }, { changed: [], gaps: [0, 0] });
      assert.ok(error <= BOUNDS.f32, `the relative error is ${error}`);
    });

    it("finds out sRGB formats, also of a texture that is given another", async () => {
      const gaps = await suite.inPage(async ({ load, pattern, inverted, readTexture, gap }) => {
        const context = new OffscreenCanvas(8, 8).getContext("webgl2");
        const gaps = {};
        for (const saveState of [true, false]) {
          const network = await load("/cases/invert.onnx", { context, saveState });
          const [image, texture] = [context.createTexture(), context.createTexture()];
          const formats = [
            ["SRGB8_ALPHA8", "RGBA8"],
            ["RGBA8", "SRGB8_ALPHA8"],
            ["SRGB8", "RGBA8"],
            ["SRGB8_ALPHA8", "SRGB8_ALPHA8"],
          ];
          for (const [round, [from, to]] of formats.entries()) {
            // Without saving, it takes a new size for the browser to be asked again.
            const size = { width: saveState ? 13 : 13 + round, height: 10 };
            const picture = pattern(size.width, size.height);
            const fill = (texture, format, pixels) => {
              const layout = format === "SRGB8" ? context.RGB : context.RGBA;
              context.bindTexture(context.TEXTURE_2D, texture);
              context.texImage2D(context.TEXTURE_2D, 0, context[format], layout, context.UNSIGNED_BYTE, pixels);
            };
            fill(image, from, picture);
            for (const frame of [0, 1]) {
              fill(texture, to, new ImageData(size.width, size.height));
              await network.render({ image, ...size }, { texture, ...size });
              const drawn = readTexture(context, texture, size);
              gaps[`${from} to ${to}, frame ${frame}, saving ${saveState}`] = gap(drawn, inverted(picture.data));
            }
          }
        }
        // Not every browser can give a canvas that format.
        if (context.drawingBufferStorage) {
          const [network, pixels] = [await load("/cases/invert.onnx", { context }), new Uint8Array(13 * 10 * 4)];
          context.drawingBufferStorage(context.SRGB8_ALPHA8, 13, 10);
          await network.render(pattern(), { flipped: false });
          context.bindFramebuffer(context.FRAMEBUFFER, null);
          context.readPixels(0, 0, 13, 10, context.RGBA, context.UNSIGNED_BYTE, pixels);
          gaps.canvas = gap(pixels, inverted(pattern().data));
        }
        return gaps;
      });
      // Drivers approximate the sRGB curve, here once each way.
      for (const [name, gap] of Object.entries(gaps)) assert.ok(gap <= 2, `${name} is ${gap} levels off`);
    });

    it("is shared with three.js, whose picture stays the same", async () => {
      const { colours, ...gaps } = await suite.inPage(async ({ load, pattern, inverted, pixelsOf, gap }) => {
        const three = await import("three");
        const [width, height] = [64, 48];
        const renderer = new three.WebGLRenderer({ preserveDrawingBuffer: true });
        renderer.outputColorSpace = three.LinearSRGBColorSpace;
        renderer.setSize(width, height);
        const map = Object.assign(new three.DataTexture(pattern().data, 13, 10), { needsUpdate: true });
        const material = new three.MeshLambertMaterial({ map, transparent: true, opacity: 0.8 });
        const knot = new three.Mesh(new three.TorusKnotGeometry(), material);
        const scene = new three.Scene().add(knot, new three.HemisphereLight("white", "blue", 3));
        scene.background = new three.Color("teal");
        const camera = new three.PerspectiveCamera(60, width / height).translateZ(4);
        const draw = () => (renderer.render(scene, camera), pixelsOf(renderer.domElement));
        const alone = draw();

        const target = new three.WebGLRenderTarget(width, height);
        renderer.setRenderTarget(target);
        renderer.render(scene, camera);
        renderer.setRenderTarget(null);
        const image = renderer.properties.get(target.texture).__webglTexture;
        const network = await load("/cases/invert.onnx", { context: renderer.getContext() });
        await network.render({ image, width, height, flipped: true });
        const filtered = gap(pixelsOf(renderer.domElement), inverted(alone));
        const afterRender = gap(draw(), alone);
        const running = network.run([pattern()]);
        const duringRun = gap(draw(), alone);
        await running;
        network.dispose();
        return { colours: new Set(alone).size, filtered, afterRender, duringRun, atEnd: gap(draw(), alone) };
      });
      assert.ok(colours > 50, "the scene is flat");
      assert.deepEqual(gaps, { filtered: 0, afterRender: 0, duringRun: 0, atEnd: 0 });
    });

    it("draws a steady frame at once, with no new object and no wait, and frees all", async () => {
      const { steady, leaked, gap, foreign, late } = await suite.inPage(async (tools) => {
        const { load, pattern, inverted, upsideDown, textureOf, readTexture, countCalls, gap, outcome } = tools;
        const context = new OffscreenCanvas(8, 8).getContext("webgl2");
        const [picture, size] = [pattern(13, 10), { width: 13, height: 10 }];
        const target = { texture: textureOf(context, picture), ...size };
        const counts = countCalls(context);
        const network = await load("/cases/invert.onnx", { context, saveState: false });
        await network.run([pattern(4, 4)]);
        await network.render(new ImageData(13, 10), target);
        const before = { ...counts };
        for (const flipped of [false, true]) network.render(picture, { ...target, flipped });
        const called = Object.keys(counts).filter((name) => counts[name] !== before[name]);
        const other = textureOf(new OffscreenCanvas(1, 1).getContext("webgl2"), picture);
        const foreign = outcome(network.render({ image: other, ...size }));
        const pending = outcome(network.run([picture]));
        network.dispose();
        network.dispose();
        const late = [await pending, await outcome(network.render(picture))];
        const kinds = ["Buffer", "Framebuffer", "Program", "Sampler", "Shader", "Texture", "VertexArray", "Sync"];
        const leaked = kinds.filter(
          (kind) => counts[kind === "Sync" ? "fenceSync" : `create${kind}`] !== counts[`delete${kind}`],
        );
        return {
          steady: called.filter((name) => /^(create|compile|link|check|read|finish|get|is(?!ContextLost))/.test(name)),
          gap: gap(readTexture(context, target.texture, size), upsideDown(inverted(picture.data), 13)),
          foreign: await foreign,
          leaked,
          late,
        };
      });
      assert.deepEqual({ steady, leaked, gap }, { steady: [], leaked: [], gap: 0 });
      assert.match(foreign, /^InvalidInputError: .* not one of the network's context/);
      assert.deepEqual(late, Array(2).fill("DisposedError: the network was disposed"));
    });

    it("links one program a task without parallel compilation, and asks of none until all are done", async () => {
      const tasks = await suite.inPage(async ({ load }) => {
        const context = new OffscreenCanvas(1, 1).getContext("webgl2");
        const extensions = context.getSupportedExtensions().filter((name) => !name.includes("parallel"));
        context.getSupportedExtensions = () => extensions;
        const tasks = [];
        let calls;
        for (const name of ["linkProgram", "getProgramParameter"]) {
          const original = context[name].bind(context);
          context[name] = (...rest) => {
            if (!calls) tasks.push((calls = []));
            calls.push(name);
            queueMicrotask(() => (calls = undefined));
            return original(...rest);
          };
        }
        const network = await load("/cases/invert.onnx", { context });
        await network.run([{ data: new Float32Array(3), shape: [1, 3, 1, 1] }]);
        return tasks;
      });
      const questions = tasks.pop();
      assert.ok(questions.length > 1, "the model has too few programs");
      assert.deepEqual(tasks, Array(questions.length).fill(["linkProgram"]));
    });

    for (const owner of ["canvas", "context"]) {
      it(`rejects while lost and recovers, given as a ${owner}`, async () => {
        const { outcomes, gaps } = await suite.inPage(
          async (tools, owner) => {
            const { load, pattern, inverted, pixelsOf, gap, outcome } = tools;
            const canvas = Object.assign(document.createElement("canvas"), { width: 13, height: 10 });
            const next = (type) => new Promise((resolve) => canvas.addEventListener(type, resolve, { once: true }));
            if (owner === "context") canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
            const network = await load(
              "/cases/invert.onnx",
              owner === "canvas" ? { canvas } : { context: canvas.getContext("webgl2") },
            );
            const control = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
            const [picture, outcomes, gaps] = [pattern(13, 10), [], []];
            // The loss comes first while compiling, and then while reading back.
            for (let round = 0; round < 2; round++) {
              const underWay = [network.run([picture]), network.run([picture]), network.finish()].map(outcome);
              const lost = next("webglcontextlost");
              control.loseContext();
              await lost;
              outcomes.push(...(await Promise.all(underWay)), await outcome(network.render(picture)));
              setTimeout(() => control.restoreContext());
              await next("webglcontextrestored");
              await network.render(picture);
              gaps.push(gap(pixelsOf(canvas), inverted(picture.data)));
              await network.run([picture]);
            }
            return { outcomes, gaps };
          },
          owner,
          { expected: /context was lost/ },
        );
        for (const outcome of outcomes) assert.match(outcome, /^ContextLostError: the WebGL context was lost/);
        assert.deepEqual(gaps, [0, 0]);
      });
    }
  });
}
