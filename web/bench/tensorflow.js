// Runs in the page. TensorFlow.js reads no ONNX, so this maps nodes to the calls that its own converter would choose:
// NHWC tensors, and convolutions fused with their bias and activation.

function script(path) {
  return new Promise((onload, onerror) => {
    const src = new URL(`node_modules/@tensorflow/${path}`, import.meta.url);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

function operators(tf, values) {
  const numbers = (name) => Array.from(values[name]);
  const binary = (call) => (node, a, b) => call(a, b);
  return {
    Add: binary(tf.add),
    Mul: binary(tf.mul),
    Div: binary(tf.div),
    Relu: (node, x) => tf.relu(x),
    Sigmoid: (node, x) => tf.sigmoid(x),
    Softmax: (node, x) => tf.softmax(x),
    Clip: (node, x) => tf.clipByValue(x, values[node.inputs[1]][0], values[node.inputs[2]][0]),
    GlobalAveragePool: (node, x) => tf.mean(x, [1, 2], true),
    Reshape: (node, x) => tf.reshape(x, numbers(node.inputs[1])),
    Conv({ pads = [0, 0, 0, 0], strides, dilations, group, activation }, x, filter, bias) {
      const [top, left, bottom, right] = pads;
      const pad = pads.some(Boolean)
        ? [
            [0, 0],
            [top, bottom],
            [left, right],
            [0, 0],
          ]
        : "valid";
      const call = group > 1 ? tf.fused.depthwiseConv2d : tf.fused.conv2d;
      return call({ x, filter, bias, strides, dilations, pad, activation });
    },
    Pad(node, x) {
      const pads = numbers(node.inputs[1]);
      const sides = [0, 2, 3, 1].map((axis) => [pads[axis], pads[axis + 4]]);
      return node.mode === "reflect" ? tf.mirrorPad(x, sides, "reflect") : tf.pad(x, sides);
    },
    InstanceNormalization(node, x, scale, offset) {
      const { mean, variance } = tf.moments(x, [1, 2]);
      return tf.batchNorm(x, tf.reshape(mean, [-1]), tf.reshape(variance, [-1]), offset, scale, node.epsilon);
    },
    Resize(node, x) {
      const [, , down, across] = numbers(node.inputs[2]);
      return tf.image.resizeNearestNeighbor(x, [x.shape[1] * down, x.shape[2] * across]);
    },
  };
}

function fuseActivations(nodes, values) {
  return nodes.filter((node) => {
    const [input, low, high] = node.inputs;
    const isRelu6 = node.operator === "Clip" && values[low]?.[0] === 0 && values[high]?.[0] === 6;
    const activation = isRelu6 ? "relu6" : node.operator === "Relu" && "relu";
    const conv = nodes.find((other) => other.output === input && other.operator === "Conv" && !other.activation);
    if (!activation || !conv || nodes.some((other) => other !== node && other.inputs.includes(input))) return true;
    Object.assign(conv, { activation, output: node.output });
    return false;
  });
}

export async function load(folder, flags) {
  await script("tfjs-core/dist/tf-core.es2017.min.js");
  await script("tfjs-backend-webgl/dist/tf-backend-webgl.es2017.min.js");
  const { tf } = globalThis;
  tf.enableProdMode();
  for (const [flag, value] of Object.entries({ SOFTWARE_WEBGL_ENABLED: true, ...flags })) tf.env().set(flag, value);
  if (!(await tf.setBackend("webgl"))) throw new Error("its WebGL back end did not start");

  const graph = await (await fetch(`${folder}/nodes.json`)).json();
  const weights = new Float32Array(await (await fetch(`${folder}/weights.bin`)).arrayBuffer());
  const [values, constants] = [{}, {}];
  for (const [name, { shape, start, end }] of Object.entries(graph.constants)) {
    values[name] = weights.subarray(start, end);
    constants[name] = tf.tensor(values[name], shape);
  }
  const calls = operators(tf, values);
  const nodes = fuseActivations(graph.nodes, values);
  const missing = nodes.find((node) => !calls[node.operator]);
  if (missing) throw new Error(`bench/tensorflow.js does not map ${missing.operator}`);

  return async ([{ data, shape }]) => {
    const outputs = tf.tidy(() => {
      const tensors = { ...constants, [graph.input]: tf.transpose(tf.tensor(data, shape), [0, 2, 3, 1]) };
      for (const node of nodes) {
        tensors[node.output] = calls[node.operator](node, ...node.inputs.map((name) => tensors[name]));
      }
      return graph.outputs.map((name) => tensors[name]).map((x) => (x.rank === 4 ? tf.transpose(x, [0, 3, 1, 2]) : x));
    });
    const results = await Promise.all(outputs.map(async (output) => ({ data: await output.data() })));
    tf.dispose(outputs);
    return results;
  };
}
