import js from "@eslint/js";
import globals from "globals";

// Paths are from the root of the repository, where `npm run lint` starts it.
export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" }, languageOptions: { globals: globals.browser } },
  { files: ["tests/browser/*.js"], languageOptions: { globals: globals.node } },
];
