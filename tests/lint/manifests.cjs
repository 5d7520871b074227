// Checks Kubernetes manifests against the API's schemas.
const { readFileSync } = require("node:fs");
const { parseAllDocuments } = require("yaml");

// The validators pass over a field that they do not know, so note each one that they never read.
function watched(value, path, unread) {
    if (typeof value !== "object" || value === null) return value;
    for (const key of Object.keys(value)) {
        unread.add(`${path}/${key}`);
        value[key] = watched(value[key], `${path}/${key}`, unread);
    }
    const get = (target, key) => {
        unread.delete(`${path}/${String(key)}`);
        return target[key];
    };
    return new Proxy(value, { get });
}

function check(document) {
    if (document.errors.length) throw document.errors[0];
    const manifest = document.toJS();
    const model = require(`kubernetes-models/${manifest.apiVersion}/${manifest.kind}`)[manifest.kind];
    const unread = new Set();
    model.prototype.validate.call(watched(manifest, "", unread));
    if (unread.size) throw new Error(`unknown fields: ${[...unread].join(", ")}`);
}

for (const file of process.argv.slice(2)) {
    try {
        parseAllDocuments(readFileSync(file, "utf8")).forEach(check);
    } catch (error) {
        console.error(`${file}: ${error.message}`);
        process.exitCode = 1;
    }
}
