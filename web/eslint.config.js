import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["dist", "src/wasm", "**/target"]),
  js.configs.recommended,
  { files: ["tests/**/*.ts"], extends: [typescript.configs.recommended] },
  // `npm run lint` applies this file from the project's root too, for benches/.
  { files: ["demo/**", "benches/**"], languageOptions: { globals: globals.browser } },
  // These run in Node.js, and hand functions to a page.
  { files: ["bench/**", "tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
