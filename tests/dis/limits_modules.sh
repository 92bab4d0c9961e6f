#!/bin/bash
# The limits on modules in docs/limits.md. No compiler makes these files, so they are spelt out.
. "$top_srcdir/tests/dis/limits_lib.sh"

# Writes each word of standard input: xNN is a byte, and a decimal is a number of the .dis format.
encode() {
    printf '%b' "$(awk '{
        for (i = 1; i <= NF; i++)
            if ($i ~ /^x/)
                printf "\\%s", $i
            else
                printf "\\x%02x\\x%02x\\x%02x\\x%02x", 192 + int($i / 16777216),
                    int($i / 65536) % 256, int($i / 256) % 256, $i % 256
    }')"
}

# header INSTRUCTIONS TYPES. The module has 4 bytes of data and one export, and starts at pc 0.
header() {
    encode <<<"819248 0 0 $1 4 $2 1 0 1"
}

returns() {
    repeat "$1" $'\x0c\x1b'
}

# Type 0 is the data, a pointer; type 1 is the frame.
first_types() {
    encode <<<'0 4 1 x80  1 48 0'
}

# plain_types COUNT: as many more, each of another size.
plain_types() {
    seq 2 $(($1 + 1)) | sed 's/.*/& & 0/' | encode
}

# Ends the data, and exports init.
ending() {
    printf '\0M\0\0\1\0\0\0\0init\0'
}

# A file that is refused as a program gives nil to `load`, and the program goes on.
program loads.b 'M: module {};' <<'END'
	while((argv = tl argv) != nil)
		if((m := load M hd argv) == nil)
			sys->print("nil: %r\n");
	sys->print("size %bd\n", sys->stat("loads.b").t1.length);
END
refused() {
    refuses 1 "$1: .*$2" capped dis run "$1"
    succeeds capped dis run loads.b "$1"
    expect_out "^nil: .*$2"
    expect_out '^size [1-9]'
}

truncate -s 5G huge.dis
refused huge.dis 'too large: the limit is 64 MB'

program hello.b <<<'	sys->print("hello\n");'
succeeds dis compile hello.b
truncate -s 5G hello.sbl
succeeds capped dis run hello.dis
expect_err 'hello.sbl: too large.* 64 MB; going on without'

{ header 1 3 && returns 1 && first_types && encode <<<"2 $(((256 << 20) + 1)) 0" && ending; } >type.dis
refused type.dis 'the limit is 268435456'

# Each level makes an array of one pointer, and enters it.
{
    header 1 2 && returns 1 && first_types
    repeat 65 'x51 0 x00 x00 x00 x00 x00 x00 x00 x01  x61 0 x00 x00 x00 x00 ' | encode
    repeat 65 'x71 0 ' | encode
    ending
} >arrays.dis
refused arrays.dis 'nested too deeply: the limit is 64'

{ header 2097153 2 && returns 2097153 && first_types && ending; } >long.dis
refuses 1 'long.dis: .*more than 2097152 instructions' capped dis run long.dis

# Types count across modules, and so do those of list cells, which no module lists.
{ header 1 240002 && returns 1 && first_types && plain_types 240000 && ending; } >types.dis
{
    header 30001 2
    numbered 30000 'x1e x49 @ 32 32' | encode # consm 32(fp), $N, 32(fp)
    returns 1
    encode <<<'0 4 1 x80  1 40000 0'
    ending
} >cells.dis
succeeds capped dis run loads.b types.dis
refute_out '^nil'
succeeds capped dis run loads.b cells.dis
refute_out '^nil'
for order in 'types.dis cells.dis' 'cells.dis types.dis'; do
    succeeds capped dis run loads.b "${order% *}" "${order#* }"
    expect_out "^nil: .*${order#* }: .*more than 250000 different types"
    expect_out '^size [1-9]'
done
