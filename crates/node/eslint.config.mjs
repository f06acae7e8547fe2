import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" },
  },
  {
    files: ["lib/**"],
    languageOptions: { sourceType: "commonjs" },
    rules: { strict: "error" },
  },
];
