#!/bin/bash
# tests/aarch64.sh [--short | MAKE ARGUMENT...]: cross-builds in build-aarch64, and runs the tests
# under qemu-user. --short builds few handlers, and runs only what depends most on the processor.
# It needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
# qemu keeps its tables for every 4 GB region that is mapped, so two of the tests need about 10 GB each.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)
build=$top/build-aarch64 flags='-O2 -Werror' arguments=("$@")
sysroot=$build/sysroot
if [ "${1:-}" = --short ]; then
    export FEW_HANDLERS=1
    build+=/short flags='-O1 -foptimize-sibling-calls -Werror'
    tests=(tests/unit/clock_test tests/conformance/language.sh tests/counts/counts.sh
        tests/builtin/foreign.sh tests/kprof/stacks.sh)
    arguments=(check_PROGRAMS=tests/unit/clock_test TESTS="${tests[*]}")
fi

# The libraries are unpacked here, because installing a second architecture would change the system.
fetch_libraries() {
    local apt=$top/build-aarch64/apt package link
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$apt"
        -o Dir::State::status=/dev/null -o "Dir::Cache=$apt" -o Debug::NoLocking=1
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
    rm -rf "$apt" "$sysroot" && mkdir -p "$apt"/{lists,archives}/partial "$sysroot"
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install -y --download-only --no-install-recommends "$@"
    for package in "$apt"/archives/*.deb; do
        dpkg-deb -x "$package" "$sysroot"
    done
    find "$sysroot" -name '*.so*' -lname '/*' | while read -r link; do
        ln -sf "$sysroot$(readlink "$link")" "$link"
    done
    rm -rf "$apt"
    echo "$*" >"$sysroot/packages"
}

mapfile -t libraries < <(sed -n 's/^ *has_library .* || echo //p' "$top/bootstrap")
grep -qsxF "${libraries[*]}" "$sysroot/packages" || fetch_libraries "${libraries[@]}"

export QEMU_LD_PREFIX=$sysroot PKG_CONFIG_SYSROOT_DIR=$sysroot
mkdir -p "$build" && cd "$build"
[ -f Makefile ] || "$top/configure" -q --host=aarch64-linux-gnu CFLAGS="$flags --sysroot=$sysroot" \
    PKG_CONFIG=pkg-config \
    PKG_CONFIG_LIBDIR="$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig"
make -s -j"$(nproc)" >/dev/null

# Scripts find the commands on their PATH, so each gets a stand-in there.
mkdir -p emulated
for program in bin/*; do
    printf '#!/bin/sh\nexec qemu-aarch64 -0 %q %q "$@"\n' "${program##*/}" "$PWD/$program" \
        >"emulated/${program##*/}"
done
cat >emulated/run-test <<'END'
#!/bin/sh
case $1 in
*.sh | *.py) exec "$@" ;;
*) exec qemu-aarch64 "$@" ;;
esac
END
chmod +x emulated/*
make -s -j"$(nproc)" check EMULATOR=qemu-aarch64 TESTED_BIN="$PWD/emulated" \
    LOG_COMPILER="$PWD/emulated/run-test" "${arguments[@]}"
