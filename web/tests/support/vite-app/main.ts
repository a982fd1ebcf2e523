import { load } from "glownet";
import starry from "glownet/styles/starry.onnx?url";

const [image, canvas] = [document.querySelector("img")!, document.querySelector("canvas")!];
const network = await load(starry, { canvas, encoding: { scale: 255 } });
await image.decode();
await network.render({ image, width: 128, height: 128 });
// Vite gives a model's address in this way too.
await load(new URL("./lstm.onnx", import.meta.url));
canvas.className = "styled";
