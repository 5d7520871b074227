#!/usr/bin/env bash
# Installs the packages of package.json into the folder given, unless they are there. ctest runs it when a test needs them.
set -euo pipefail
folder=${1:?usage: install.sh FOLDER [PACKAGE-JSON]}
wanted=${2:-$(dirname "$0")/package.json}

[[ -d $folder/node_modules ]] && cmp -s "$wanted" "$folder/installed.json" && exit
mkdir -p "$folder"
cp "$wanted" "$folder/package.json"
npm install --prefix "$folder" --ignore-scripts --no-package-lock --no-audit --no-fund --prefer-offline
cp "$wanted" "$folder/installed.json"
