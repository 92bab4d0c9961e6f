#!/bin/bash
# tests/install.sh: builds from the tarball and from a clone, installs each under an odd prefix,
# deletes the build, and runs the main job in an empty folder. Too slow for `make check`.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# install_from FOLDER PROGRAM_PREFIX
install_from() {
    local prefix="$scratch/installed from $1"
    (mkdir "$1/build" && cd "$1/build" && ../configure -q --prefix="$prefix" --program-prefix="$2" &&
        make -s -j"$(nproc)" install >/dev/null && make -s dist >/dev/null && mv ./*.tar.gz "$scratch")
    rm -rf "$1"
    (cd "$(mktemp -d -p .)" && "$prefix/bin/${2}cost" -f bench.src -s bench >listing &&
        grep -q '^BASE:summary' listing && grep -q 'mcall' listing &&
        "$prefix/bin/${2}bench" -o -n 100 BASE | "$prefix/bin/${2}plot" >/dev/null)
    [ -f "$prefix/share/man/man1/${2}plot.1" ]
    grep -q "_devbench ${2}plot\$" "$prefix/share/bash-completion/completions/${2}plot"
    echo "installed from $1: ok"
}

git clone -q "file://$top" clone
(cd clone && autoreconf --install 2>/dev/null)
install_from clone ''
mkdir tarball && tar -xzf ./*.tar.gz -C tarball --strip-components=1
install_from tarball dev-
