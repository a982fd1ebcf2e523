// The demo, as a visitor uses it. Its styles are tiny stand-ins: starry inverts, wave halves and scream quarters.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { BROWSERS, useBrowser, watch } from "./support/suite.js";

/** The two halves of the photo that `demo.photo()` makes. */
const RED = [240, 80, 40];
const BLUE = [40, 120, 200];

const inverted = (colour) => colour.map((value) => 255 - value);
const times = (colour, factor) => colour.map((value) => value * factor);
const sizeOf = ({ width, height }) => [width, height];

function assertColour(actual, expected) {
  const isNear = [...expected, 255].slice(0, 4).every((value, index) => Math.abs(value - actual[index]) <= 2);
  assert.ok(isNear, `the colour is ${actual}, not ${expected}`);
}

/** A failure leaves no result to see or to download. */
function assertFailed(shown, message) {
  assert.match(shown.failure, message);
  assert.deepEqual([shown.after, shown.rows, shown.canDownload], [undefined, [], false]);
}

function testDownloads(suite) {
  it("paints the sample with a real style, and fetches only the small module", async () => {
    const { shown, facts, origins, modules } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ hasRealStyles: true, keepsSample: true });
      const urls = demo.requests.map(({ url }) => url);
      return {
        shown: demo.shown(),
        facts: await demo.facts("Time"),
        origins: urls.filter((url) => url.origin !== location.origin).map(String),
        modules: urls.map((url) => url.pathname).filter((path) => path.endsWith(".wasm")),
      };
    });
    assert.deepEqual(sizeOf(shown.after), [128, 128]);
    assert.notDeepEqual(shown.after.left, shown.before.left);
    assert.match(facts.Time, /^[\d.]+ ms$/);
    assert.deepEqual(origins, []);
    assert.deepEqual(modules, ["/dist/lib/wasm/glownet_bg.wasm"]);
  });

  it("saves the size that is chosen, and marks those that do not apply", async () => {
    const { options, small, large } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      const options = demo.all("#size option").map(({ text, disabled }) => ({ text, disabled }));
      demo.select("size", 1280);
      const small = { ...(await demo.download()), choice: demo.shown().size };
      await demo.drop(demo.photo({ width: 1600, height: 100 }));
      return { options, small, large: { ...(await demo.download()), choice: demo.shown().size } };
    });
    assert.deepEqual(options.slice(3), [
      { text: "512 px (full size)", disabled: false },
      { text: "720 px (over full size)", disabled: true },
      { text: "1280 px (over full size)", disabled: true },
    ]);
    assert.deepEqual([small.choice, ...sizeOf(small)], ["512 px (full size)", 512, 512]);
    assert.deepEqual([large.choice, ...sizeOf(large)], ["1280 px", 1280, 80]);
  });

  it("waits for a style that is loading, and saves that", async () => {
    const { meanwhile, file, afterFailure } = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.drop(demo.photo({ width: 400, height: 200 }));
      await demo.settled();
      const wave = demo.stall("wave.onnx");
      demo.chooseModel("wave");
      demo.select("size", 128);
      const saving = demo.download();
      await pause(100);
      const meanwhile = { ...demo.shown(), saved: demo.saved.length, label: demo.$("#download").textContent };
      wave.arrive();
      const file = await saving;

      demo.refuseOnce("scream.onnx");
      demo.chooseModel("scream");
      demo.$("#download").click();
      await demo.settled();
      demo.chooseModel("starry");
      await demo.facts("Time");
      return { meanwhile, file, afterFailure: demo.saved.length };
    });
    assert.deepEqual([meanwhile.saved, meanwhile.after], [0, undefined]);
    assert.match(meanwhile.label, /when it is ready/);
    assert.deepEqual([file.name, ...sizeOf(file)], ["glownet-wave.png", 128, 64]);
    assertColour(file.left, times(RED, 0.5));
    assert.equal(afterFailure, 1, "a download that waited for a failed style is dropped");
  });

  it("saves the photo's shape, for a thin photo and for a model of fixed size", async () => {
    const { thin, fixed, size } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      demo.select("size", 256);
      await demo.drop(demo.photo({ width: 6000, height: 200 }));
      const thin = await demo.download();
      const { size } = await demo.tryModel("fixed_size", demo.photo({ width: 200, height: 100 }));
      return { thin, fixed: await demo.download(), size };
    });
    assert.deepEqual(sizeOf(thin), [256, 9]);
    assertColour(thin.right, inverted(BLUE));
    assert.deepEqual([size, ...sizeOf(fixed)], ["Set by the model", 64, 32]);
    assertColour(fixed.left, RED);
  });
}

function testRaces(suite) {
  it("leaves a stalled style for another, and ignores how it ends", async () => {
    const { withPhoto, wasCancelled, end } = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const wave = demo.stall("wave.onnx");
      demo.chooseModel("wave");
      await demo.untilRequested("wave.onnx");
      await demo.drop(demo.photo({ width: 20, height: 40 }));
      await demo.until(() => demo.$("#before").width === 20);
      const withPhoto = demo.shown();
      demo.chooseModel("scream");
      await demo.settled();
      const stalled = demo.requests.filter(({ url }) => url.pathname.endsWith("wave.onnx"));
      wave.fail();
      await pause(100);
      return { withPhoto, wasCancelled: stalled.every(({ signal }) => signal.aborted), end: demo.shown() };
    });
    assert.deepEqual([sizeOf(withPhoto.before), withPhoto.after], [[20, 40], undefined]);
    assert.ok(wasCancelled);
    assert.deepEqual([end.model, end.failure], ["scream", undefined]);
    assertColour(end.after.left, times(RED, 0.25));
  });

  it("shows the last photo, though an earlier one is slower to read or to decode", async () => {
    const widths = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const widths = [];
      for (const [owner, step] of [
        [demo.window, "createImageBitmap"],
        [demo.window.Blob.prototype, "arrayBuffer"],
      ]) {
        const [original, reached, gate] = [owner[step], Promise.withResolvers(), Promise.withResolvers()];
        owner[step] = function (...rest) {
          owner[step] = original;
          reached.resolve();
          return gate.promise.then(() => original.apply(this ?? owner, rest));
        };
        demo.drop(demo.photo({ width: 20 }));
        await reached.promise;
        await demo.drop(demo.photo({ width: 60 + widths.length }));
        await demo.settled();
        gate.resolve();
        await pause(100);
        widths.push((await demo.settled()).after.width);
      }
      return widths;
    });
    assert.deepEqual(widths, [60, 61]);
  });

  it("offers to try again when the sample or the first style fails to download", async () => {
    const [noPhoto, noStyle, stalled, end] = await suite.inPage(async () => {
      const { startDemo } = await import("/tests/support/demo.js");
      const demo = await startDemo({
        prepare(demo) {
          demo.refuseOnce("photo.jpg");
          demo.rules.set("starry.onnx", () => Promise.reject(new demo.window.TypeError("offline")));
        },
      });
      const steps = [await demo.settled()];
      demo.$("#retry").click();
      steps.push(await demo.settled());

      const { setTimeout } = demo.window;
      demo.window.setTimeout = (callback, delay) => setTimeout(callback, delay / 1000);
      demo.stall("starry.onnx");
      demo.$("#retry").click();
      steps.push(await demo.settled());

      demo.window.setTimeout = setTimeout;
      demo.rules.clear();
      demo.chooseModel("starry");
      return [...steps, await demo.settled()];
    });
    assertFailed(noPhoto, /sample photo could not be downloaded: the server answered 503. Try again/);
    assertFailed(noStyle, /Starry Night failed: .*offline/);
    assertFailed(stalled, /Starry Night failed: the server stopped answering/);
    assert.equal(end.failure, undefined);
    assertColour(end.after.left, inverted(end.before.left.slice(0, 3)));
  });
}

function testModels(suite) {
  it("shows a classifier's top classes, and a table for a detector or a model that takes no picture", async () => {
    const { classes, facts, swapped, detector, file, other } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const classes = await demo.tryModel("classifier", demo.photo({ right: [240, 80, 40] }));
      const facts = await demo.facts("Passes");
      demo.select("order", "bgr");
      const swapped = await demo.settled();
      const detector = await demo.tryModel("detector");
      const file = await demo.download();
      await demo.drop(demo.model("types.onnx"));
      return { classes, facts, swapped, detector, file, other: await demo.settled() };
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
    assert.match(other.hint, /Stand-in numbers go to “a”, “b”, “c”/);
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

function testFailures(suite) {
  it("takes the result away when a paint fails, or a bad model comes with a photo", async () => {
    const { good, failed, bad, unknown, saved } = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      const good = await demo.tryModel("picky");
      demo.select("size", 256);
      const failed = await demo.settled();
      demo.$("#download").click();
      await demo.drop(demo.file("<b>bad.onnx", "not a model"), demo.photo());
      const bad = await demo.settled();
      await demo.drop(demo.model("unknown.onnx"));
      const unknown = await demo.settled();
      await pause(50);
      return { good, failed, bad, unknown, saved: demo.saved.length };
    });
    assert.deepEqual(sizeOf(good.after), [128, 128]);
    assertFailed(failed, /^picky.onnx .*Reshape/);
    assertFailed(bad, /^<b>bad.onnx cannot be read: .*ONNX/);
    assertColour(bad.before.left, RED);
    assertFailed(unknown, /glownet lacks: .*Imagine/);
    assert.equal(saved, 0);
  });

  it("says so when the context is lost while idle, and paints again when it is back", async () => {
    const work = async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.facts("Time");
      const control = demo.$("#after").getContext("webgl2").getExtension("WEBGL_lose_context");
      control.loseContext();
      await demo.until(() => demo.isVisible("#failure"));
      const lost = demo.shown();
      control.restoreContext();
      await demo.until(() => !demo.isVisible("#failure"));
      return { lost, restored: await demo.settled() };
    };
    const { lost, restored } = await suite.inPage(work, undefined, { expected: /context (was )?(lost|restored)/i });
    assertFailed(lost, /taken the GPU away.*reload/);
    assertColour(restored.after.left, inverted(RED));
  });

  it("gives the cause and the next step for a wrong file, a link and a refused camera", async () => {
    const steps = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const refusal = new demo.window.DOMException("Permission denied", "NotAllowedError");
      demo.window.MediaDevices.prototype.getUserMedia = () => Promise.reject(refusal);
      const steps = [];
      for (const mistake of [
        () => demo.pick("photo", demo.model("demo/grey.onnx")),
        () => demo.pick("model", demo.photo()),
        () => demo.drop(demo.file("notes.txt", "text")),
        () => demo.drop(demo.file("torn.png", "text", "image/png")),
        () => demo.dropLink(`${location.origin}/dist/photo.jpg`),
        () => demo.$("#webcam").click(),
      ]) {
        await mistake();
        await demo.until(() => demo.isVisible("#notice"));
        steps.push({ ...(await demo.settled()), isPressed: demo.$("#webcam").getAttribute("aria-pressed") });
        demo.$("#dismiss").click();
      }
      return steps;
    });
    const notices = [
      /^grey.onnx is a model, not a photo. Use “Open your own model”/,
      /^photo.png is a photo, not a model. Use “Open a photo”/,
      /^notes.txt is neither a photo nor/,
      /^torn.png is damaged.*Try a JPEG or a PNG/,
      /not links.*Save the photo or the model/,
      /not allowed to use the camera. Allow it/,
    ];
    for (const [index, notice] of notices.entries()) {
      assert.match(steps[index].notice, notice);
      assertColour(steps[index].after.left, inverted(RED));
      assert.equal(steps[index].isPressed, "false");
    }
  });

  it("asks for a model's external weights, and runs it once they come with it", async () => {
    const { alone, together } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const alone = await demo.tryModel("split");
      await demo.pick("model", demo.model("demo/split.weights"), demo.model("demo/split.onnx"));
      await demo.settled();
      demo.select("range", "unit");
      return { alone, together: await demo.settled() };
    });
    assertFailed(alone, /^split.onnx keeps its weights in split.weights. Open or drop the two files together/);
    assertColour(together.after.left, times(RED, 0.75));
  });

  it("says so where there is no WebGL2", async () => {
    const visible = await suite.inPage(async () => {
      const { startDemo } = await import("/tests/support/demo.js");
      const demo = await startDemo({
        prepare: ({ window }) => (window.HTMLCanvasElement.prototype.getContext = () => null),
      });
      return ["#unsupported", "#controls"].map((selector) => demo.isVisible(selector));
    });
    assert.deepEqual(visible, [true, false]);
  });
}

function testScreens(suite) {
  it("keeps the whole picture and any error in view on a phone held sideways", async () => {
    const inView = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ width: 844, height: 390 });
      await demo.drop(demo.file("bad.onnx", "not a model"), demo.photo({ width: 32, height: 48 }));
      await demo.settled();
      return [0, 1000].map((top) => {
        demo.window.scrollTo(0, top);
        const isApart =
          demo.$("#before").getBoundingClientRect().bottom <= demo.$("#failure").getBoundingClientRect().top;
        return demo.isInView("#before") && demo.isInView("#failure") && isApart;
      });
    });
    assert.deepEqual(inView, [true, true]);
  });

  it("has readable names, large targets and errors in view at 320 pixels", async () => {
    const found = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ width: 320, height: 568 });
      await demo.tryModel("detector");
      await demo.dropLink(location.href);
      demo.$("#download").scrollIntoView();
      const visible = (selector) => demo.all(selector).filter((element) => element.checkVisibility());
      const describe = (element) => element.outerHTML.slice(0, 80);
      const isSmall = ({ offsetWidth, offsetHeight }) => Math.min(offsetWidth, offsetHeight) < 44;
      const isTiny = (element) => parseFloat(demo.window.getComputedStyle(element).fontSize) < 12;
      const isCut = (element) => element.scrollWidth > element.clientWidth + 1;
      return {
        small: visible("input, select, button").filter(isSmall).map(describe),
        tiny: visible("main *").filter(isTiny).map(describe),
        cut: visible("html, .style span, .button, #readout").filter(isCut).map(describe),
        isNoticeInView: demo.isInView("#notice"),
      };
    });
    assert.deepEqual(found, { small: [], tiny: [], cut: [], isNoticeInView: true });
  });

  it("paints the webcam's frames until it is turned off, and keeps the focus", async () => {
    const { live, hasFocus, state, end } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const { prototype } = demo.window.MediaDevices;
      const { getUserMedia } = prototype;
      let stream;
      prototype.getUserMedia = async function (wishes) {
        return (stream = await getUserMedia.call(this, wishes));
      };
      demo.select("size", 128);
      demo.$("#webcam").focus();
      demo.$("#webcam").click();
      const live = await demo.settled();
      const first = demo.$("#after").toDataURL();
      await demo.until(() => demo.$("#after").toDataURL() !== first);
      const hasFocus = demo.window.document.activeElement === demo.$("#webcam");
      demo.$("#webcam").click();
      return { live, hasFocus, end: await demo.settled(), state: stream.getTracks()[0].readyState };
    });
    assert.deepEqual([live.notice, live.after.width, hasFocus, state], [undefined, 128, true, "ended"]);
    assertColour(end.after.left, inverted(RED));
  });

  it("has the slider at the split after Back", async () => {
    const { slider, split } = await suite.inPage(async () => {
      const { visitDemo } = await import("/tests/support/demo.js");
      const demo = await visitDemo();
      // A model that is refused at once spares the time of a real style.
      const stopPainting = () => demo.drop(demo.file("bad.onnx", "not a model")).then(() => demo.settled());
      await stopPainting();
      demo.$("#split").value = 80;
      demo.$("#split").dispatchEvent(new demo.window.Event("input"));
      demo.window.location.assign("/tests/support/blank.html");
      await demo.until(
        () => demo.window.document.title === "glownet" && demo.window.document.readyState === "complete",
      );
      demo.window.history.back();
      await demo.until(() => demo.$("#size option") && demo.window.document.readyState === "complete");
      await stopPainting();
      const [picture, handle] = ["#picture", "#handle"].map((selector) => demo.$(selector).getBoundingClientRect());
      return {
        slider: Number(demo.$("#split").value),
        split: (100 * (handle.left + 1 - picture.left)) / picture.width,
      };
    });
    assert.ok(Math.abs(slider - split) < 0.5, `the slider is at ${slider}, and the split at ${split}`);
  });
}

/** These need real touches and keys, which only Playwright gives. */
function testRealInput(suite) {
  async function onPhone(work) {
    const page = await suite.browser.newPage({ viewport: { width: 390, height: 600 }, hasTouch: true, isMobile: true });
    const complaints = watch(page);
    try {
      await page.route("**/styles/*", (route) => route.continue({ url: `${suite.server.url}/cases/demo/starry.onnx` }));
      await page.goto(`${suite.server.url}/dist/index.html`);
      await page.waitForSelector('#stage[data-state="ready"]');
      await work(page);
      assert.deepEqual(complaints, []);
    } finally {
      await page.close();
    }
  }

  async function swipe(page, [x, y], [across, down]) {
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", { x, y });
    for (const part of [0.05, 0.25, 0.5, 1]) await touch("touchMove", { x: x + across * part, y: y + down * part });
    await touch("touchEnd");
  }

  it("moves the split for a sideways swipe, a click or a key, and only scrolls for a swipe upwards", () =>
    onPhone(async (page) => {
      const box = await page.locator("#picture").boundingBox();
      const at = (percent) => [box.x + (box.width * percent) / 100, box.y + box.height * 0.8];
      const splitAt = (percent) => page.waitForSelector(`#picture[style*="--split: ${percent}%"]`);
      await swipe(page, at(20), [box.width * 0.4, 4]);
      await splitAt(60);
      await page.mouse.click(...at(30));
      await splitAt(30);
      await page.locator("#split").press("ArrowRight");
      await splitAt(31);
      await swipe(page, at(80), [10, -150]);
      await page.waitForFunction(() => scrollY > 50);
      assert.equal(await page.inputValue("#split"), "31");
    }));

  it("keeps the focus after Enter on Webcam", () =>
    onPhone(async (page) => {
      await page.locator("#webcam").press("Enter");
      await page.waitForSelector('body:has(#webcam[aria-pressed="true"]) #stage[data-state="ready"]');
      await page.keyboard.press("Enter");
      assert.equal(await page.getAttribute("#webcam:focus", "aria-pressed"), "false");
    }));
}

for (const browser of BROWSERS) {
  describe(`the demo in ${browser}`, () => {
    const suite = useBrowser(browser);
    testDownloads(suite);
    testRaces(suite);
    testModels(suite);
    testFailures(suite);
    testScreens(suite);
    if (browser === "llvmpipe") testRealInput(suite);
  });
}
