import { load } from "../../dist/lib/index.js";

async function style({ canvas, picture }) {
  const network = await load("/dist/styles/starry.onnx", { canvas, encoding: { scale: 255 } });
  await network.render(picture);
  return createImageBitmap(canvas);
}

onmessage = ({ data }) => style(data).then(postMessage, postMessage);
