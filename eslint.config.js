import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build*/"] },
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "no-var": "error",
            "prefer-const": "error",
            "no-eval": "error",
            "no-shadow": "error",
        },
    },
    { files: ["**/*.cjs", "bench/programs/*.js"], languageOptions: { globals: globals.node } },
    { files: ["src/ui/page/web/*.js"], languageOptions: { globals: globals.browser } },
];
