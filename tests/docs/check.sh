#!/usr/bin/env bash
# check.sh CHECK [README'S PROGRAM] [METAKERN COMMAND] tests the manual's blocks that are not C++.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
program=${2:-}
command=${3:-}

block() { "$root/tests/docs/block.sh" "$root/$1" "$2"; }
fail() {
    echo "$*" >&2
    exit 1
}

# The README's program prints the sum that its comment gives, and then the README's OpenCL C.
check_output() {
    local printed
    printed=$("$program")
    diff -u <(block README.md cpp | sed -n 's|.*// \([0-9][0-9]*\), .*|\1|p' && block README.md c) - <<<"$printed"
}

# Running the README's commands would run this test again, so it only checks that ./run offers them.
check_tasks() {
    local commands usage runner task
    commands=$(block README.md sh)
    usage=$("$root/run" help)
    while read -r runner task _; do
        [[ $runner == ./run && $usage == *"./run $task "* ]] || fail "./run help does not offer: $runner $task"
        grep -qE "^([a-z]+ \| )*$task( \| [a-z]+)*\)" "$root/run" || fail "./run has no task called $task"
    done <<<"$commands"
}

# The recipe runs as written, with the README's program as the application. Its last run must build nothing.
check_warm_cache() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    mkdir bin
    ln -s "$program" my-application
    ln -s "$command" bin/metakern
    block docs/cache.md sh >recipe
    PATH=$work/bin:$PATH METAKERN_CACHE_DIR=$work/own bash -eu recipe
    compgen -G 'kernels/*.mkcache' >/dev/null || fail "the recipe exported no kernel"
    ! compgen -G 'own/*.mkcache' || fail "the last run built kernels in spite of the shipped cache"
}

# No block escapes. extract.awk takes the C++, and ../packaging/check.sh the block of getting-started.md.
check_coverage() {
    cd "$root"
    diff -u <(printf '%s\n' 'README.md ```c' 'README.md ```sh' 'docs/cache.md ```sh' 'docs/getting-started.md ```sh') \
        <(awk '/^[ >]*(```|~~~)/ && (inside = !inside) && $0 != "```cpp" { print FILENAME, $0 }' README.md docs/*.md |
            LC_ALL=C sort) || fail "each block that is not C++ needs a test, and a place in this list"
}

"check_$1"
