// How a visitor's own model is shown.

import assert from "node:assert/strict";
import { it } from "node:test";

import { BLUE, RED, assertColour, assertFailed, sizeOf } from "./expectations.js";

export function testModels(suite) {
  it("shows a classifier's top classes, and a table for a detector or a model that takes no picture", async () => {
    const { classes, facts, swapped, detector, file, other, fields } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const classes = await demo.tryModel("classifier", demo.photo({ right: [240, 80, 40] }));
      const facts = await demo.facts("Passes");
      demo.select("order", "bgr");
      const swapped = await demo.settled();
      const detector = await demo.tryModel("detector");
      const file = await demo.download();
      await demo.drop(demo.model("types.onnx"));
      const other = await demo.settled();
      const fields = demo.all("#inputs input").map(({ name, value }) => `${name} ${value}`);
      return { classes, facts, swapped, detector, file, other, fields };
    });
    assert.deepEqual([classes.view, classes.after], ["Top classes", undefined]);
    assert.deepEqual(classes.rows[0], ["Class 0", "", "89.5%"]);
    assert.equal(swapped.rows[0][0], "Class 2");
    assert.match(Object.values(facts).join(), /^float32 1×3×32×32,\d+,\d+ KB,[\d.]+ ms$/);

    assert.deepEqual([detector.view, detector.order, detector.after], ["Table of outputs", "RGB", undefined]);
    assert.deepEqual(detector.rows[0], ["boxes float32 1×768×4", "0.157", "0.471", "0.941"]);
    assert.deepEqual(
      [file.name, ...file.json.map(({ name, data }) => `${name} ${data.length}`)],
      ["glownet-detector.json", "boxes 3072", "scores 3072"],
    );
    assert.deepEqual(other.rows[0], ["p float16 1", "2", "2", "2"]);
    assert.deepEqual(fields, ["a 1", "b 0", "c 0"]);
  });

  it("shows a mask, a depth map and a map of classes as such", async () => {
    const { mask, depth, classes } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const mask = await demo.tryModel("segmenter");
      return { mask, depth: await demo.tryModel("depth"), classes: await demo.tryModel("class_map") };
    });
    assert.deepEqual([mask.view, mask.range, ...sizeOf(mask.after)], ["Mask", "0 to 1", 48, 32]);
    assertColour(mask.after.left, RED);
    assert.equal(mask.after.right[3], 0);
    assert.match(mask.hint, /range is a guess/);
    assert.equal(depth.view, "Depth map");
    assertColour(depth.after.left, [252, 252, 176]);
    assertColour(depth.after.right, [0, 0, 8]);
    assert.equal(classes.view, "Map of classes");
    assertColour(classes.after.right, [0, 128, 0]);
  });

  it("finds an upscaler's range, hints at a wrong one, and carries none over", async () => {
    const { bytes, wrong, unit } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const bytes = await demo.tryModel("upscaler_bytes");
      demo.select("range", "signed");
      return { bytes, wrong: await demo.settled(), unit: await demo.tryModel("upscaler_unit") };
    });
    assert.deepEqual([bytes.range, unit.range], ["0 to 255", "0 to 1"]);
    assert.match(wrong.hint, /goes from 40 to 40.*Try another range/);
    for (const { after } of [bytes, unit]) {
      assert.deepEqual(sizeOf(after), [96, 64]);
      assertColour(after.left, RED);
    }
  });

  it("shows no result while the range is a guess that fails, and marks one that it cannot check", async () => {
    const { guessed, chosen, tags } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const guessed = await demo.tryModel("no_range");
      demo.select("range", "unit");
      const chosen = await demo.settled();
      const tags = [demo.$(".tag + .tag").textContent];
      await demo.tryModel("segmenter");
      return { guessed, chosen, tags: [...tags, demo.$(".tag + .tag").textContent] };
    });
    assertFailed(guessed, /^no_range.onnx does not say which range.*Choose one under Range/);
    assert.deepEqual([guessed.range, chosen.range], ["Choose one", "0 to 1"]);
    assert.deepEqual(sizeOf(chosen.after), [48, 32]);
    assert.match(chosen.hint, /stretched to fit/);
    assert.deepEqual(tags, ["After", "After, with a guessed range"]);
  });

  it("keeps a model's settings during a look at another", async () => {
    const back = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.tryModel("segmenter");
      for (const [id, value] of Object.entries({ view: "depth 0", range: "signed", order: "bgr" }))
        demo.select(id, value);
      demo.chooseModel("wave");
      await demo.settled();
      demo.chooseModel("own");
      return demo.settled();
    });
    assert.deepEqual([back.view, back.range, back.order], ["Depth map", "−1 to 1", "BGR"]);
  });

  it("gives a second input ones where zeros paint nothing, and then the numbers that are typed", async () => {
    const { first, typed, hasFocus, mistyped } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const first = await demo.tryModel("with_gains");
      demo.type("gains", "0.5, 1, 0.25");
      const typed = await demo.settled();
      const hasFocus = demo.window.document.activeElement.name === "gains";
      demo.type("gains", "half");
      return { first, typed, hasFocus, mistyped: await demo.settled() };
    });
    assertColour(first.after.left, RED);
    assertColour(typed.after.left, [120, 80, 10]);
    assert.ok(hasFocus);
    assert.match(mistyped.notice, /^“gains” takes a number, or several/);
    assertColour(mistyped.after.left, [120, 80, 10]);
  });

  it("gives luma to a model of one channel, and pads for one that needs multiples of 8", async () => {
    const { grey, eights, facts } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const grey = await demo.tryModel("grey");
      const eights = await demo.tryModel("eights", demo.photo({ width: 50, height: 35 }));
      return { grey, eights, facts: await demo.facts("Passes") };
    });
    assert.deepEqual([grey.view, grey.order], ["Picture", "Luma"]);
    assertColour(grey.after.left, [123, 123, 123]);
    assert.deepEqual(sizeOf(eights.after), [50, 35]);
    assertColour(eights.after.right, BLUE);
    assert.ok(facts.Passes > 0);
  });

  it("knows a model by its content, and takes a quantised one's range from the file", async () => {
    const { onnx, tflite } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.drop(demo.model("demo/grey.onnx", "download"));
      const onnx = await demo.settled();
      await demo.drop(demo.model("demo/quantised.tflite", "weights.bin"));
      return { onnx, tflite: await demo.settled() };
    });
    assert.deepEqual([onnx.model, onnx.view], ["own", "Picture"]);
    assert.deepEqual([tflite.failure, tflite.range], [undefined, "As the file says"]);
  });
}
