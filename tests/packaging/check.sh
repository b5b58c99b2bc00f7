#!/usr/bin/env bash
# Runs the main job from outside the checkout, in each way that a user can get the library. FetchContent and the manual's
# commands see the last commit.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export METAKERN_CACHE_DIR=$work/cache CMAKE_GENERATOR=Ninja
cp -r "$checkout/tests/packaging" consumer
# A consumer must do without these.
unwanted=(--no-warn-unused-cli -DCMAKE_DISABLE_FIND_PACKAGE_{doctest,benchmark,TBB,CLI11}=ON)

# with_cmake COMPILER [OPTION...]
with_cmake() {
    rm -rf build
    CXX=$1 cmake -S consumer -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${unwanted[@]}" "${@:2}" >/dev/null
    cmake --build build >/dev/null
    build/consumer
    if grep '"command".*consumer.cpp' build/compile_commands.json | grep -e ' -W[^l]'; then
        echo "the consumer was given warning flags" >&2
        exit 1
    fi
}

# with_pkg_config COMPILER PREFIX
with_pkg_config() {
    local found
    found=$(find "$2" -name metakern.pc -printf %h)
    # shellcheck disable=SC2046
    "$1" -std=c++20 consumer/consumer.cpp -o by_pkg_config $(PKG_CONFIG_PATH=$found pkg-config --cflags --libs metakern)
    LD_LIBRARY_PATH=$found/.. ./by_pkg_config
}

# library FOLDER COMPILER [OPTION...]
library() {
    CXX=$2 cmake -S "$checkout" -B "$1" -DMETAKERN_TESTS=OFF -DMETAKERN_STRICT=ON "${@:3}" >/dev/null
    cmake --build "$1" >/dev/null
}

echo "static, built by g++, installed and then moved"
library static g++ -DMETAKERN_MPI=ON
cmake --install static --prefix first >/dev/null
mv first prefix
for compiler in g++ clang++; do
    with_cmake $compiler -DCMAKE_PREFIX_PATH="$work/prefix"
    with_pkg_config $compiler "$work/prefix"
done
with_cmake g++ -DCMAKE_PREFIX_PATH="$work/prefix" -DCOMPONENTS=mpi

echo "shared, built by clang, from a .deb"
library shared clang++ -DBUILD_SHARED_LIBS=ON -DCMAKE_INSTALL_PREFIX=/usr
(cd shared && cpack >/dev/null)
dpkg-deb --extract shared/metakern_*.deb unpacked
unpacked/usr/bin/metakern devices >/dev/null
for compiler in g++ clang++; do
    with_cmake $compiler -DCMAKE_PREFIX_PATH="$work/unpacked/usr"
    with_pkg_config $compiler "$work/unpacked/usr"
done

echo "the commands of docs/getting-started.md, as written"
git clone --quiet "$checkout" clone
"$checkout/tests/docs/block.sh" "$checkout/docs/getting-started.md" sh >install.sh
(cd clone && HOME=$work/home bash -eu ../install.sh >/dev/null)
with_cmake g++ -DCMAKE_PREFIX_PATH="$work/home/.local"

echo "FetchContent"
with_cmake g++ -DGIT_URL="file://$checkout" -DGIT_TAG="$(git -C "$checkout" rev-parse HEAD)"
echo "packaging: ok"
