#!/usr/bin/env bash
# Lints the units, the package's scripts and the deployment examples. Installs the tools that it lacks into FOLDER.
set -euo pipefail
tools=$(realpath -m "${1:?usage: packaging.sh FOLDER}")
cd "$(dirname "$0")/../.."

shellcheck packaging/debian/{postinst,prerm,postrm}

# systemd wants the program to exist, and only warns of a setting that it cannot read.
mkdir -p "$tools/units"
for unit in packaging/systemd/*.service; do
    sed 's|^ExecStart=understudy|ExecStart=true|' "$unit" >"$tools/units/${unit##*/}"
done
complaints=$(systemd-analyze verify --man=no --recursive-errors=no "$tools"/units/*.service 2>&1) || true
[[ -z $complaints ]] || { echo "$complaints" >&2 && exit 1; }
# The most exposure allowed, out of 100.
for limit in capture:25 watch:40 replay:35; do
    systemd-analyze security --offline=true --threshold="${limit#*:}" \
        "$tools/units/understudy-${limit%:*}.service" >"$tools/exposure" || { cat "$tools/exposure" >&2 && exit 1; }
done

tests/e2e/sdks/install.sh "$tools" tests/lint/package.json >/dev/null
complaints=$("$tools/node_modules/.bin/dockerfile-utils" lint Dockerfile 2>&1) || true
[[ -z $complaints ]] || { echo "$complaints" >&2 && exit 1; }
NODE_PATH=$tools/node_modules node tests/lint/manifests.cjs packaging/kubernetes/*.yaml

PATH=$PATH:$tools/conda/bin
if ! command -v actionlint >/dev/null && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge actionlint=1.7.12 >/dev/null
fi
if command -v actionlint >/dev/null; then
    actionlint packaging/github/*.yml
else
    echo "SKIPPED packaging/github/: install actionlint, or micromamba to fetch it" >&2
fi
