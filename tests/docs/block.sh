#!/usr/bin/env bash
# block.sh PAGE LANGUAGE prints a Markdown page's code in that language, and fails if there is none.
set -euo pipefail
awk -v fence='```'"$2" '/^```/ { inside = $0 == fence; next } inside { print; found = 1 } END { exit !found }' "$1"
