#!/bin/sh
# build.sh BUILD: builds BUILD/bin/lua-cost, which is Debian's Lua 5.4 with our hooks in it.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
work=$build/lua

# With lists and state of its own, apt needs no privileges and leaves the system's settings alone.
get_source() {
    mkdir -p "$work/apt/sources" "$work/apt/lists/partial" "$work/apt/cache"
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' 'Component: main' | sort -u |
        awk -v release="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
            '$2 == release { print "deb-src", $0 }' >"$work/apt/sources/lua.list"
    set -- -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/apt/sources" \
        -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache" \
        -o APT::Sandbox::User="$(id -un)"
    apt-get "$@" update
    (cd "$work" && apt-get "$@" source --download-only lua5.4)
}

mkdir -p "$work"
set -- "$work"/lua5.4_*.orig.tar.*
[ -f "$1" ] || get_source
set -- "$work"/lua5.4_*.orig.tar.*
rm -rf "$work/tree"
mkdir "$work/tree"
tar -xf "$1" -C "$work/tree" --strip-components=1
cd "$work/tree/src"
rm luac.c

for file in lobject.h lfunc.c lvm.c ldo.c lgc.c lua.c; do
    awk -f "$here/insert.awk" "$file" >hooked
    mv hooked "$file"
done
# The library was built with these flags, and may need them to link.
flags=$(sed -n 's/^CFLAGS = //p' "$build/Makefile" | tr ' ' '\n' | grep -v '^-W' | tr '\n' ' ')
cc=$(sed -n 's/^CC = //p' "$build/Makefile")
cp "$here/adapter.c" .
# shellcheck disable=SC2086 # a word for each flag
printf '%s\n' ./*.c | xargs -P "$(nproc)" -n 4 $cc -std=gnu11 $flags -DLUA_USE_LINUX -DLUA_COMPAT_5_3 \
    -I"$here" -I"$here/../.." -c
# shellcheck disable=SC2086
$cc $flags -o "$build/bin/lua-cost" ./*.o "$build/libdevbench.a" -Wl,-E -lm -ldl -lpthread
