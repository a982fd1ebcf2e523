// Runs in the page: opens the demo in a frame, and uses it as a visitor would, on a network that a test controls.

const PATIENCE_MS = 60_000;

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Gives `{ width, height, left, right }`, with the colours at the middle of each half. */
export function look(image) {
  const { width, height } = image;
  const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const colourAt = (across) => {
    const start = 4 * (Math.floor(height / 2) * width + Math.floor(width * across));
    return [...data.subarray(start, start + 4)];
  };
  return { width, height, left: colourAt(0.25), right: colourAt(0.75) };
}

/** The mean difference of two pictures, in levels of 255, within a box of left, top, width and height. */
export function change(before, after, [left, top, width, height]) {
  const [first, second] = [before, after].map((image) => {
    const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
    context.drawImage(image, -left, -top);
    return context.getImageData(0, 0, width, height).data;
  });
  return first.reduce((sum, level, index) => sum + Math.abs(level - second[index]), 0) / first.length;
}

class Demo {
  /** For each file's name, a function that answers in the server's place. */
  rules = new Map();
  /** What was fetched, as `{ url, signal }`. */
  requests = [];
  /** The files that the page has saved. */
  saved = [];

  constructor(frame) {
    this.frame = frame;
  }

  get window() {
    return this.frame.contentWindow;
  }

  $(selector) {
    return this.window.document.querySelector(selector);
  }

  all(selector) {
    return [...this.window.document.querySelectorAll(selector)];
  }

  /** To be called before the demo's scripts run. Tiny models take the styles' place, unless `hasRealStyles`. */
  intercept(hasRealStyles) {
    const { window } = this;
    const fetch = window.fetch.bind(window);
    window.fetch = (address, options) => {
      const url = new URL(address, window.document.baseURI);
      this.requests.push({ url, signal: options?.signal });
      const path = hasRealStyles ? url.href : url.href.replace("/dist/styles/", "/cases/demo/");
      const answer = () => fetch(path, options);
      return this.rules.get(url.pathname.split("/").pop())?.(answer) ?? answer();
    };

    const blobs = new Map();
    const { createObjectURL } = window.URL;
    window.URL.createObjectURL = (blob) => {
      const url = createObjectURL(blob);
      blobs.set(url, blob);
      return url;
    };
    const { saved } = this;
    window.HTMLAnchorElement.prototype.click = function () {
      saved.push({ name: this.download, blob: blobs.get(this.href) });
    };
  }

  /** Holds the downloads of a file back, even cancelled ones, until the test calls `arrive` or `fail`. */
  stall(name) {
    const { promise, resolve, reject } = Promise.withResolvers();
    this.rules.set(name, (answer) => promise.then(answer));
    return { arrive: resolve, fail: () => reject(new this.window.TypeError("the connection broke")) };
  }

  refuseOnce(name) {
    this.rules.set(name, async () => {
      this.rules.delete(name);
      return new this.window.Response("", { status: 503 });
    });
  }

  async until(isDone) {
    const deadline = performance.now() + PATIENCE_MS;
    while (!isDone()) {
      if (performance.now() > deadline) throw new Error(`${isDone} never held: ${this.$("body")?.innerText}`);
      await pause(5);
    }
  }

  untilRequested(name) {
    return this.until(() => this.requests.some(({ url }) => url.pathname.endsWith(name)));
  }

  /** Waits for a result or a failure, and gives what is on the page then. */
  async settled() {
    await this.until(() => ["ready", "failed"].includes(this.$("#stage")?.dataset.state));
    return this.shown();
  }

  isVisible(selector) {
    const isFading = this.$("#stage").dataset.state === "ready";
    return this.$(selector).checkVisibility({ opacityProperty: !isFading, visibilityProperty: true });
  }

  /** Only what a visitor can see. */
  shown() {
    const text = (selector) => (this.isVisible(selector) ? this.$(selector).textContent : undefined);
    const picture = (selector) => (this.isVisible(selector) ? look(this.$(selector)) : undefined);
    const choice = (selector) => (this.isVisible(selector) ? this.$(selector).selectedOptions[0].text : undefined);
    const rows = this.isVisible("#readout") ? this.all("#readout tbody tr") : [];
    return {
      model: this.$("[name=model]:checked").value,
      before: picture("#before"),
      after: picture("#after"),
      rows: rows.map((row) => [...row.cells].map((cell) => cell.innerText.replace(/\s+/g, " ").trim())),
      failure: text("#failure p"),
      notice: text("#notice p"),
      findings: this.all("#findings li").map((item) => item.textContent),
      absence: text("#absence p"),
      hint: text("#hint"),
      view: choice("#view"),
      range: choice("#range"),
      order: choice("#order"),
      size: choice("#size"),
      canDownload: this.$("#download").getAttribute("aria-disabled") !== "true",
    };
  }

  /** Waits until the line of facts has the one called `last`, and gives them all. */
  async facts(last) {
    const read = () => Object.fromEntries(this.all("dt").map((dt) => [dt.textContent, dt.nextSibling.textContent]));
    await this.until(() => last in read());
    return read();
  }

  chooseModel(value) {
    this.$(`[name=model][value=${value}]`).click();
  }

  select(id, value) {
    this.$(`#${id}`).value = value;
    this.$(`#${id}`).dispatchEvent(new this.window.Event("change"));
  }

  /** Fills in the field of one of a model's other inputs. */
  type(name, value) {
    const field = this.$(`#inputs [name="${name}"]`);
    field.focus();
    field.value = value;
    field.dispatchEvent(new this.window.Event("change", { bubbles: true }));
  }

  /** Presses Download, and gives the name of the file with the look of its picture, or with its JSON. */
  async download() {
    const count = this.saved.length;
    this.$("#download").click();
    await this.until(() => this.saved.length > count);
    const { name, blob } = this.saved[count];
    if (name.endsWith(".json")) return { name, json: JSON.parse(await blob.text()) };
    return { name, ...look(await createImageBitmap(blob)) };
  }

  file(name, content, type = "") {
    return new this.window.File([content], name, { type });
  }

  /** One of the cases, under its own name or another. */
  async model(path, name = path.split("/").pop()) {
    return this.file(name, await (await fetch(`/cases/${path}`)).arrayBuffer());
  }

  /** A PNG with a colour on each half. */
  async photo({ name = "photo.png", width = 48, height = 32, left = [240, 80, 40], right = [40, 120, 200] } = {}) {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const context = canvas.getContext("2d");
    for (const [half, colour] of [left, right].entries()) {
      context.fillStyle = `rgb(${colour})`;
      context.fillRect((half * width) / 2, 0, width, height);
    }
    return this.file(name, await new Promise((resolve) => canvas.toBlob(resolve)), "image/png");
  }

  /** A WebM that is red and then black. */
  async video() {
    const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
    const context = canvas.getContext("2d");
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
    const recorded = new Promise((resolve) => (recorder.ondataavailable = resolve));
    let frames;
    recorder.onstart = () => (frames = 0);
    recorder.start();
    while (!(frames >= 16)) {
      context.fillStyle = frames++ >= 8 ? "black" : "red";
      context.fillRect(0, 0, 64, 64);
      await pause(40);
    }
    recorder.stop();
    return this.file("clip", (await recorded).data);
  }

  /** Hands files over, and waits until the page has read their first bytes and has answered in some way. */
  async #give(files, handOver) {
    const transfer = new this.window.DataTransfer();
    for (const file of await Promise.all(files)) transfer.items.add(file);
    const answered = Promise.withResolvers();
    const observer = new MutationObserver(answered.resolve);
    for (const id of ["#activity", "#notice p"]) observer.observe(this.$(id), { childList: true });
    handOver(transfer);
    await answered.promise;
    observer.disconnect();
  }

  #drop(dataTransfer) {
    this.$("body").dispatchEvent(new this.window.DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }

  drop(...files) {
    return this.#give(files, (transfer) => this.#drop(transfer));
  }

  dropLink(url) {
    return this.#give([], (transfer) => {
      transfer.setData("text/uri-list", url);
      this.#drop(transfer);
    });
  }

  /** `purpose` is "photo" or "model". */
  pick(purpose, ...files) {
    return this.#give(files, (transfer) => {
      this.$(`#${purpose}-file`).files = transfer.files;
      this.$(`#${purpose}-file`).dispatchEvent(new this.window.Event("change"));
    });
  }

  /** Drops one of oracle/demo_models.py with any other files, and gives what the page makes of it. */
  async tryModel(name, ...others) {
    await this.drop(this.model(`demo/${name}.onnx`), ...others);
    return this.settled();
  }

  /** Whether all of an element is on the screen. */
  isInView(selector) {
    const { left, top, right, bottom, width } = this.$(selector).getBoundingClientRect();
    const { innerWidth, innerHeight } = this.window;
    return width > 0 && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  }

  /** Whether a tap on the middle of an element would reach it. */
  isReachable(selector) {
    const { left, top, width, height } = this.$(selector).getBoundingClientRect();
    return this.window.document.elementFromPoint(left + width / 2, top + height / 2) === this.$(selector);
  }
}

function addFrame(width, height) {
  const frame = Object.assign(document.createElement("iframe"), { width, height });
  // A browser pauses the animation frames of a frame that is out of view.
  frame.style = "position: fixed; top: 0; left: 0; border: 0";
  document.body.append(frame);
  return frame;
}

/** Opens the demo, and waits only for its scripts. `prepare(demo)` is called before they run. */
export async function startDemo({ width = 560, height = 360, hasRealStyles = false, prepare } = {}) {
  const html = await (await fetch("/dist/index.html")).text();
  const demo = new Demo(addFrame(width, height));
  demo.frame.prepare = () => {
    demo.intercept(hasRealStyles);
    prepare?.(demo);
  };
  // The frame takes its base address from this page.
  document.head.append(Object.assign(document.createElement("base"), { href: "/dist/" }));
  const { promise: loaded, resolve } = Promise.withResolvers();
  demo.frame.onload = () => demo.$("main") && resolve();
  demo.frame.srcdoc = html.replace("<head>", "<head><script>frameElement.prepare()</script>");
  await loaded;
  return demo;
}

/** The same, once it shows its first result: that of a small photo in two colours, unless `keepsSample`. */
export async function openDemo({ keepsSample = false, ...options } = {}) {
  const demo = await startDemo(options);
  if (keepsSample) demo.select("size", 128);
  else await demo.drop(demo.photo());
  await demo.settled();
  return demo;
}

/** Opens the demo at its own address, which gives it a place in the history. Nothing is intercepted. */
export async function visitDemo() {
  const demo = new Demo(addFrame(560, 360));
  demo.frame.src = "/dist/index.html";
  await demo.until(() => demo.$("#size option"));
  return demo;
}
