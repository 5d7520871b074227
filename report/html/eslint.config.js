import { realpathSync } from "node:fs";
import { createRequire } from "node:module";

// From beside eslint itself, which ./dev lint installs in build/.
const { configs } = createRequire(realpathSync(process.argv[1]))("@eslint/js");

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc", "write"];

export default [
    configs.recommended,
    {
        rules: {
            "no-undef": "off", // tsc knows the browser's names
            "eqeqeq": "error",
            "prefer-const": "error",
            "no-var": "error",
            "no-shadow": "error",
            "no-eval": "error",
            "no-new-func": "error",
            "no-restricted-properties": [
                "error",
                ...MARKUP_SINKS.map((property) => ({ property, message: "Recorded text is never markup: use dom.js." })),
            ],
            "no-restricted-syntax": [
                "error",
                {
                    selector: "ImportDeclaration[specifiers.length=0], ImportDefaultSpecifier, ImportNamespaceSpecifier",
                    message: "assets.c joins the files into one module: import by name.",
                },
            ],
        },
    },
];
