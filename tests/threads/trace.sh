#!/bin/bash
# The timeline, as Chrome's own trace engine reads it. TRACE_READER is where npm installed that.
. "$top_srcdir/tests/lib.sh"
need node
[ -d "${TRACE_READER:-}/node_modules/@paulirish/trace_engine" ] || skip "the trace engine is not installed"

read_trace() { succeeds node "$top_srcdir/tests/threads/read_trace.mjs" "$TRACE_READER" t.trace.json; }

program 'a"b.b' 'Node: adt { next: cyclic ref Node; };
echo(a, b: chan of int) { while((v := <-a) >= 0) b <-= v; }' <<'END'
	(a, b) := (chan of int, chan of int);
	spawn echo(a, b);
	for(i := 0; i < 200000; i++){ n := ref Node; n.next = n; }
	for(i = 0; i < int hd tl argv; i++){ a <-= i; <-b; }
	a <-= -1;
END
succeeds cost -o t.trace.json -o p.json 'a"b.b' 100
read_trace
expect_out '^tracks: collector, init, echo$'
expect_out '^arrows: 202, of which 202 lead from a waker to the woken$'
expect_out '^overlaps: 0$'
expect_out '^slices: .*blocked at a"b.b:5.*collector step'
expect_out '^heap readings: [1-9]'

# A long run keeps its last stretch.
succeeds cost -o t.trace.json 'a"b.b' 100000
read_trace
expect_out '^overlaps: 0$'
expect_out '^arrows: 8[0-9]{4},'
grep -q '"forgotten_events":[1-9]' t.trace.json || fail "nothing was forgotten"
