// The line between before and after. The slider holds its place.

import { $ } from "./dom.js";

/** How far a finger goes sideways before it is taken to be dragging the line, and not scrolling. */
const DRAG_PIXELS = 8;

function showSplit() {
  $("picture").style.setProperty("--split", `${$("split").value}%`);
}

function moveTo({ clientX }) {
  const { left, width } = $("picture").getBoundingClientRect();
  $("split").value = (100 * (clientX - left)) / width;
  showSplit();
}

export function connectSplit() {
  const area = $("comparison");
  let start;
  let isDragging = false;

  area.onpointerdown = (event) => {
    if (event.button !== 0) return;
    start = event;
    isDragging = event.pointerType === "mouse";
    if (isDragging) moveTo(event);
  };
  addEventListener("pointermove", (event) => {
    if (event.pointerId !== start?.pointerId) return;
    const across = Math.abs(event.clientX - start.clientX);
    isDragging ||= across > Math.max(DRAG_PIXELS, Math.abs(event.clientY - start.clientY));
    if (isDragging) moveTo(event);
  });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (start = undefined));

  $("split").oninput = showSplit;
  // After Back, a browser may put the slider where it was, with no input event.
  addEventListener("pageshow", showSplit);
  showSplit();
}
