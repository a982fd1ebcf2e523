// How to start WebKitGTK's MiniBrowser, and how to read what it prints. It has no updates and no telemetry.

export const env = { GIO_USE_PROXY_RESOLVER: "dummy", GSETTINGS_BACKEND: "memory" };

export const command = (url) => [
  process.env.MINIBROWSER ?? "MiniBrowser",
  "--enable-write-console-messages-to-stdout=true",
  "--autoplay-policy=allow",
  "--enable-media-stream=true",
  "--enable-mock-capture-devices=true",
  "--features=-MockCaptureDevicesPrompt,-GetUserMediaRequiresFocus,+AllowWebGLInWorkers",
  "--geometry=1280x1024",
  url,
];

export const isComplaint = (line) => /\bCONSOLE (\w+ )*(WARN|ERROR)\b/.test(line);
