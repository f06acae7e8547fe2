const { configs } = require("@eslint/js");

module.exports = [
  configs.recommended,
  {
    // The files become one script, so they share a scope. tsc finds names that none defines.
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A record's text must stay text.",
        })),
      ],
    },
  },
];
