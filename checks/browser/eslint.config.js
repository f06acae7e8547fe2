// Run from the repository's root, since the page's files lie outside this folder.

import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  {
    files: ["crates/server/web/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message: "A user's text must stay text." })),
      ],
    },
  },
  {
    // Some functions of the tests run in the page.
    files: ["checks/browser/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
