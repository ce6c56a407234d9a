import js from "@eslint/js";
import globals from "globals";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Build nodes with dom.js." }));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }], "no-eval": "error", "no-restricted-properties": ["error", ...markupSinks] },
  },
  { files: ["*.cjs"], languageOptions: { globals: globals.node } },
];
