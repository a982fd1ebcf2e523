// Small screens, the webcam and the history.

import assert from "node:assert/strict";
import { it } from "node:test";

import { RED, assertColour, inverted } from "./expectations.js";

export function testScreens(suite) {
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

  it("shows work and errors on an upright phone, and leaves the size list free", async () => {
    const found = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ width: 360, height: 560, keepsSample: true });
      await demo.tryModel("picky");
      demo.$("#size").scrollIntoView({ block: "end" });
      demo.select("size", 256);
      const showsWork = demo.isInView("#loading");
      await demo.settled();
      return { showsWork, showsError: demo.isInView("#failure"), isListFree: demo.isReachable("#size") };
    });
    assert.deepEqual(found, { showsWork: true, showsError: true, isListFree: true });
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
      prototype.getUserMedia = async function (constraints) {
        return (stream = await getUserMedia.call(this, constraints));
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
