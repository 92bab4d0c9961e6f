#!/bin/bash
# Each planted cause is found, with its place.
# shellcheck source=tests/explain/lib.sh
. "${top_srcdir:?}/tests/explain/lib.sh"

# Less of the same, to be quick.
sed 's/400000/40000/; s/3000000/1000000/' "$top_srcdir/tests/explain/mixed.b" >mixed.b
sed 's/< 1000/< 500/; s/24\*1024/4*1024/' "$top_srcdir/tests/explain/faults.b" >faults.b

need jq

# Nine in ten of each planted cause must be named. What a busy machine adds is set aside.
expect_planted() {
    local cause indices named
    expect_out '^slow '
    while read -r cause; do
        indices=$(awk -v cause="$cause" '$3 == cause { print $2 }' "$out" | jq -s -c .)
        named=$(jq --argjson planted "$indices" --arg cause "$cause" '[.outliers[]
            | select(.index | IN($planted[])) | .causes | del(.descheduled) | to_entries
            | select(max_by(.value).key == $cause)] | length' "$1")
        [ $((10 * named)) -ge $((9 * $(jq length <<<"$indices"))) ] ||
            fail "$cause is named for only $named of $indices"
    done < <(cut -d ' ' -f 3 "$out" | sort -u)
}

# The kernel takes these faults, in one read or in many short ones.
head -c 1048576 /dev/zero >data
for piece in 1048576 2048; do
    program "read$piece.b" "fd: ref Sys->FD; kept: list of array of byte;
step(b: array of byte) { for(i := 0; i < len b; i += $piece) sys->pread(fd, b[i:], $piece, big i); }" <<'END'
	fd = sys->open("data", Sys->OREAD);
	for(i := 0; i < 250; i++){
		if(i == 0 || i % 25 == 13)
			kept = array[1 << 20] of byte :: kept;
		step(hd kept);
	}
	for(i = 13; i < 250; i += 25)
		sys->print("slow %d fault\n", i);
END
done

for flag in --live=0 --no-perf; do
    succeeds bench explain "$flag" --function step -o mixed.json mixed.b
    expect_planted mixed.json
    expect_equal "$(field mixed.json observations)" 1000
    saved mixed.json '"cause": ?"wait",.*sleep at mixed.b:57 in step'
    saved mixed.json '"cause": ?"thread",.*thread 2 running server \(mixed.b:63\)'
    saved mixed.json '"cause": ?"free",.*freeing 80,000 objects at mixed.b:55 in step'
    saved mixed.json '"cause": ?"work",.*running at mixed.b:7[01] in spin, called from mixed.b:53'

    succeeds bench explain "$flag" --function step -o faults.json faults.b
    expect_planted faults.json
    saved faults.json 'page faults? as the heap grew at faults.b:30 in step'

    for reader in read*.b; do
        succeeds bench explain "$flag" --function step -o read.json "$reader"
        expect_planted read.json
    done
done

# A time namespace shifts the process's clock, and not that of the kernel's records.
for offset in 100000 -5; do
    if unshare --map-root-user --time --monotonic="$offset" true 2>/dev/null; then
        succeeds unshare --map-root-user --time --monotonic="$offset" \
            bench explain --function step -o shifted.json faults.b
        expect_planted shifted.json
    else
        echo "skipped: this host gives no time namespace"
    fi
done
expect_equal "$(field faults.json kernel)" '"getrusage"'
DEVBENCH_NO_PERF=1 succeeds bench explain -n 100 --live 0
expect_out 'perf_event_open was not used'

# The collector, by what began it. With a tick of 10 us, many builtins contain one.
succeeds bench explain --gc inferno,tick=10us,budget=2000 --live 20000 -n 5000 -o gc.json BASE
saved gc.json '"begun_by": ?"idle"'
program idle.b 'step(ms: int) { if(ms > 0) sys->sleep(ms); }' <<'END'
	for(i := 0; i < 50; i++)
		step(30 * (i % 10 == 5));
END
succeeds bench explain --gc inferno --live 20000 --function step --format json idle.b
expect_out 'the idle collector \(from [a-z]+ on\)'
expect_out 'held 20,000 live objects'
succeeds bench explain --gc policy=off -n 20000 -o off.json
! grep -Eq '"gc": ?[0-9]' off.json || fail "a collector that is off was blamed"

program rest.b 'c: chan of int; a, b: array of byte; late() { sys->sleep(300); c <-= 1; }
step(i: int) { if(i == 20) { spawn late(); <-c; } if(i == 30) for(j := 0; j < 20; j++) a[0:] = b; }' <<'END'
	c = chan of int;
	a = array[1 << 22] of {* => byte 1};
	b = array[1 << 22] of {* => byte 2};
	for(i := 0; i < 50; i++)
		step(i);
END
succeeds bench explain --function step --format json rest.b
expect_out 'receiving from a channel at rest.b:5 in step'
expect_out 'moving 80.0 MB at rest.b:5 in step'

# The same instructions, on more data.
for statement in 'n = s == t' 'n = sys->read(zero, bytes, len s)' '(n, nil) = sys->tokenize(s, " ")'; do
    program data.b "n: int; zero: ref Sys->FD; bytes: array of byte; step(s, t: string) { $statement; }" <<'END'
	for(s := "x"; len s < 1 << 21;)
		s += s;
	t := s + "y";
	s += "z";
	bytes = array[len s] of {* => byte 1};
	zero = sys->open("/dev/zero", Sys->OREAD);
	for(i := 0; i < 50; i++)
		if(i % 10 == 5)
			step(s, t);
		else
			step("ab", "ac");
END
    succeeds bench explain --function step --format json data.b
    expect_out 'moving 2.00 MB at data.b:4 in step'
done
program norm.b 'include "math.m"; math: Math; step(x: array of real) { math->norm1(x); }' <<'END'
	math = load Math Math->PATH;
	x := array[1 << 18] of {* => 1.0};
	for(i := 0; i < 50; i++)
		step(x[0:1 + (i % 10 == 5) * (len x - 1)]);
END
succeeds bench explain --function step --format json norm.b
expect_out 'moving 2.00 MB at norm.b:4 in step'
