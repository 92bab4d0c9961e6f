#!/bin/sh
# embed.sh FILE...: prints the C table that bundle.h declares.
set -eu

echo '#include "library/bundle.h"'
echo 'const BundledFile bundled_files[] = {'
for file in "$@"; do
    length=$(wc -c <"$file")
    case $file in
    *vm/library/*) is_library=true ;;
    *) is_library=false ;;
    esac
    echo "{\"${file##*/}\", \"\""
    od -An -v -to1 "$file" | sed 's/ /\\/g; s/.*/"&"/'
    echo ", $length, $is_library},"
done
echo '{0}};'
