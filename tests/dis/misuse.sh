#!/bin/bash
# A module that verifies can still use a number as a pointer. It must not end by a bare signal.
. "$top_srcdir/tests/lib.sh"

program good.b 'give(c: chan of string, s: string) { c <-= s; }' <<'END'
	c := chan of string;
	n := 123456789 * len argv;
	spawn give(c, string n);
	a := array[] of {<-c :: argv, argv};
	b := ref (n, a[1:], c);
	sys->print("%s %d\n", hd a[0], len b.t1);
END
succeeds dis compile good.b
rm good.sbl

# Adding 4 to a byte of the code mostly moves an operand to the next word of the frame.
faults=0
for offset in $(seq 16 215); do
    cp good.dis bad.dis
    byte=$(od -An -tu1 -j "$offset" -N 1 good.dis)
    printf '%b' "$(printf '\\x%02x' $(((byte + 4) % 256)))" |
        dd of=bad.dis bs=1 seek="$offset" conv=notrunc status=none
    run timeout 10 dis run --heap 8M bad.dis
    case $status in
    0 | 124) ;;
    1) expect_err . ;;
    *) fail "with byte $offset changed" ;;
    esac
    ! grep -Eq 'misused a pointer|runtime error|Sanitizer' "$err" || faults=$((faults + 1))
done
((faults > 0)) || last_command='' fail "no change made a module misuse a pointer"
echo "$faults modules misused a pointer"
