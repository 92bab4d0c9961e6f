#!/bin/sh
# Prints docs/instructions.md from vm/module/opcodes.def; `make instructions` rewrites the page.
set -eu

cat <<'END'
# Instructions

This page is made from `vm/module/opcodes.def` by `make instructions`.

An instruction has up to three operands, written in the order source (s), middle (m), destination
(d). An absent middle operand stands for the destination, unless it is `optional`.

| Operand | Is |
|---|---|
| `$5` | the number 5 |
| `40(fp)`, `40(mp)` | the place 40 bytes into the frame, or into the module's data |
| `8(40(fp))`, `8(40(mp))` | the place 8 bytes past the address that is held there; never a middle operand |

| Kind | Means |
|---|---|
| `byte`, `short`, `word`, `big`, `real`, `ptr` | a value of 1, 2, 4, 8, 8 or 4 bytes that is read |
| `out` ... | a place that is written, and perhaps read first |
| `memory` | a place whose size another operand, a channel or its own contents give |
| `size`, `optional` | a word that counts bytes; a word that is 0 when absent |
| `type`, `imports`, `pc` | the number of a type descriptor, an import table or an instruction |

| Number | Name | s | m | d | Effect |
|--:|---|---|---|---|---|
END
awk -F' *, *' '
function kind(name) {
    name = tolower(name)
    sub(/_/, " ", name)
    return name == "none" ? "" : name
}
/^OP\(/ {
    split($0, quoted, "\"")
    gsub(/[|*<]/, "\\\\&", quoted[2])
    printf "| %d | `%s` | %s | %s | %s | %s |\n", $3, $2, kind($4), kind($5), kind($6), quoted[2]
}' "$(dirname "$0")/../vm/module/opcodes.def"
