// Connects the page's parts. The controls change what is wanted, and the presenter makes the page show it.

import { startingSize } from "./device.js";
import { connectControls } from "./page/controls.js";
import { $ } from "./page/dom.js";
import { connectDownload } from "./page/download.js";
import { connectFiles } from "./page/files.js";
import { connectSplit } from "./page/split.js";
import { SAMPLE_PHOTO } from "./picture.js";
import { connectPresenter } from "./presenter.js";
import { want } from "./wanted.js";

const size = startingSize();
if (size) {
  connectControls();
  connectDownload();
  connectFiles();
  connectSplit();
  connectPresenter();
  want({ model: { name: "Starry Night", id: "starry" }, photo: SAMPLE_PHOTO, size });
} else {
  $("unsupported").hidden = false;
  document.querySelector("main").hidden = true;
}
dispatchEvent(new Event("started"));
