#!/bin/bash
# grap and pic accept what plot -g writes, alone and copied into a document.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

need grap pic
printf '%s\n' 'A"%s\$é:1l:Observation::Time:us 402 0 9053 410' 'B:1d:O:n:Time:us 12.35 1e-3' >two
echo 5 >one
echo -3 -3 -3 >same
echo 1e-9 1e30 >wide
echo 2e-9 3e-9 >tiny
printf '.G1\ncopy "x.gr"\n.G2\n' >document
for file in two one same wide tiny; do
    for options in '' '-p 1d -l' '-p 1h -o -z' '-p 1h -l --log-counts'; do
        # shellcheck disable=SC2086
        plot -g $options "$file" >x.gr 2>/dev/null || fail "plot -g $options $file"
        for input in x.gr document; do
            succeeds grap "$input"
            refute_err .
            expect_out '^\.PS'
        done
        cp "$out" x.pic
        succeeds pic x.pic
        refute_err .
    done
done
