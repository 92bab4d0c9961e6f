#!/bin/bash
# tests/aarch64.sh [MAKE ARGUMENT...]: cross-builds in build-aarch64, and runs the tests under
# qemu-user. On Debian it needs:
#   dpkg --add-architecture arm64 && apt-get update
#   apt-get install qemu-user gcc-aarch64-linux-gnu lib{elf,ffi,jansson,cmocka}-dev:arm64 {nettle,zlib1g}-dev:arm64
# qemu keeps its tables for every 4 GB region that is mapped, so two of the tests need about 10 GB each.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$top/build-aarch64" && cd "$top/build-aarch64"
[ -f Makefile ] || ../configure -q --host=aarch64-linux-gnu CFLAGS='-O2 -Werror' \
    PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig:/usr/share/pkgconfig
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
    LOG_COMPILER="$PWD/emulated/run-test" "$@"
