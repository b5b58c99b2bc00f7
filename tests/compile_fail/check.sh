#!/usr/bin/env bash
# check.sh COMPILER: see cases.cpp.
set -uo pipefail
cd "$(dirname "$0")"
compile() { "$compiler" -std=c++20 -fsyntax-only -I../../include "$@" cases.cpp 2>&1; }
compiler=$1
compile || exit 1
failed=0
while read -r _ name _ fix; do
    message=$(compile "-D$name")
    lines=$(wc -l <<<"$message")
    if [[ $(grep -m1 'error' <<<"$message") != *"$fix"* ]] || ((lines >= 30)); then
        printf '%s: %d lines, and the first error should hold "%s"\n%s\n' "$name" "$lines" "$fix" "$message"
        failed=1
    fi
done < <(grep '^#ifdef' cases.cpp)
exit $failed
