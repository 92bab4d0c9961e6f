#!/bin/bash
# bootstrap names what is missing, and asks for exactly that. Stand-ins play apt-get and sudo.
. "$top_srcdir/tests/lib.sh"

mkdir tools
for tool in cat dirname env; do
    ln -s "$(command -v "$tool")" tools
done
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"tools/$1" && chmod +x "tools/$1"
}
bootstrap() {
    env -i PATH="$PWD/tools" /bin/sh "$top_srcdir/bootstrap" "$@"
}
stand_in make ''
stand_in id 'echo 1000'
# shellcheck disable=SC2016 # the stand-in expands it
stand_in cc 'case $(cat) in *stdio.h* | *zlib.h*) ;; *) exit 1 ;; esac'
missing='autoconf automake pkg-config libdw-dev libffi-dev libjansson-dev nettle-dev libcmocka-dev$'

succeeds bootstrap --help
refuses 2 '^Usage' bootstrap install
refuses 1 "install these first.*: $missing" bootstrap demo
stand_in apt-get 'echo "apt-get $*" >&2; exit 1'
refuses 1 "as root, run this first: apt-get install $missing" bootstrap demo
stand_in sudo '"$@"'
refuses 1 "installing with sudo: $missing" bootstrap check
expect_err "^apt-get install .* $missing"
