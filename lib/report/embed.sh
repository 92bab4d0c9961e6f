#!/bin/sh
# embed.sh NAME FILE...: prints the files, one after another, as the C string NAME.
# JavaScript modules become one script, since their imports and exports are dropped. So a module
# must follow those that it uses as it starts, and no two may declare one name.
set -eu

echo "const char $1[] ="
shift
awk '
    /^import / { importing = 1 }
    importing { importing = !/;$/; next }
    { sub(/^export /, ""); gsub(/[\\"?]/, "\\\\&"); print "\"" $0 "\\n\"" }
' "$@"
echo ';'
