#!/bin/bash
# The machine at its edges: exhausted stacks and heaps, threads that wait, and unusual values.
# shellcheck source=tests/lib.sh
. "$top_srcdir/tests/lib.sh"

program recurse.b 'down(n: int): int { return down(n + 1) + 1; }' <<'END'
	{ down(0); } exception e { "*" => sys->print("%s\n", e); }
	down(0);
END
refuses 1 'out of memory: stack' dis run recurse.b
expect_output <<<'out of memory: stack'
expect_err 'at Main.down \(recurse.b:4\), [0-9]+ times'

# A full heap is an exception, after which the program can let go and carry on.
program full.b <<'END'
	hoard: list of array of int;
	{ for(;;) hoard = array[100] of int :: hoard; } exception e { "*" => hoard = nil; sys->print("%s\n", e); }
	sys->print("%d\n", len array[1000] of int);
END
succeeds dis run --heap 2M full.b
expect_output < <(printf 'out of memory: heap\n1000\n')

# Garbage that the collector has not reached yet does not make the heap full.
program cycles.b 'Knot: adt { again: cyclic ref Knot; ballast: array of byte; };' <<'END'
	for(i := 0; i < 2000; i++){
		k := ref Knot(nil, array[100000] of byte);
		k.again = k;
	}
	sys->print("done\n");
END
succeeds dis run --heap 2M --gc growth=1000 cycles.b
expect_output <<<'done'

# An instruction that is tried again after such a collection has run once.
succeeds dis run --stats --heap 2M --gc growth=1000 cycles.b
retried=$(sed -n 's/^instructions *//p' "$err")
succeeds dis run --stats cycles.b
expect_equal "$retried" "$(sed -n 's/^instructions *\([0-9]\)/\1/p' "$err")"

# A fused group may not be longer than the machine's tables allow.
echo 'movw F _ F ; movw F _ F ; movw F _ F' >three.tab
sed 's/GROUP_MAX = [0-9]*/GROUP_MAX = 2/' "$top_srcdir/vm/exec/code.h" >code.h
run awk -v part=variants -f "$top_srcdir/vm/exec/generate.awk" "$top_srcdir/vm/module/opcodes.def" \
    "$top_srcdir/vm/exec/forms.def" code.h three.tab
expect_status 1
expect_err 'a group has 3 members, and GROUP_MAX allows 2'

# A cycle of collection begins when it is due, not only when the quantum ends.
program ballast.b 'Knot: adt { again: cyclic ref Knot; ballast: string; };' <<'END'
	large := sys->sprint("%1000s", "");
	for(i := 0; i < 7; i++)
		large += large;
	for(i = 0; i < 2000; i++){
		k := ref Knot;
		k.again = k;
		k.ballast = large + "y";
	}
END
succeeds dis run --stats ballast.b
expect_err 'peak heap .*\([0-9]{1,2}\.[0-9] MB'

program extremes.b <<'END'
	(least, minus) := (-16r7fffffff - 1, -1);
	sys->print("%d %d\n", least / minus, least % minus);
	bleast := big 1 << 63;
	sys->print("%bd %bd\n", bleast / big minus, bleast % big minus);
	case least - 1 { 0 => ; 16r7ffffff0 to 16r7fffffff => sys->print("top\n"); }
	case bleast - big 1 { big 0 => ; big 16r7ffffffffffffff0 to big 16r7fffffffffffffff => sys->print("big top\n"); }
	sys->print("%d %d %d\n", minus ** -3, 2 ** minus, minus ** 2);
	{ (minus + 1) ** minus; } exception e { "*" => sys->print("%s\n", e); }
	{ sys->print("%g\n", 1.0 / real (minus + 1)); } exception e { "*" => sys->print("%s\n", e); }
END
succeeds dis run extremes.b
expect_output <<'END'
-2147483648 0
-9223372036854775808 0
top
big top
-1 0 1
zero divide
zero divide
END

program channels.b 'give(c: chan of big) { c <-= big 1 << 40; } pass(c: chan of Box) { c <-= Box(nil); } Box: adt { c: chan of Box; };' <<'END'
	cs := array[] of {chan of big, nil, chan of big};
	spawn give(cs[2]);
	(i, v) := <-cs;
	sys->print("%d %bd\n", i, v);
	c := chan of int;
	{ alt { c <-= 1 => ; <-c => ; } } exception e { "*" => sys->print("%s\n", e); }
	box := Box(chan[1] of Box);
	box.c <-= Box(nil);
	box = <-box.c;	# over the last reference to the channel
	sys->print("%d\n", box.c == nil);
END
succeeds dis run --gc stress channels.b
expect_output < <(printf '2 1099511627776\nalt send/recv on same chan\n1\n')

# Sleepers wake in the order of their deadlines, also while another thread never waits.
program sleepers.b 'nap(ms: int, c: chan of int) { sys->sleep(ms); c <-= ms; } spin() { for(;;) ; }' <<'END'
	c := chan of int;
	spawn spin();
	for(l := list of {900, 300, 1, 600}; l != nil; l = tl l)
		spawn nap(hd l, c);
	for(i := 0; i < 4; i++)
		sys->print("%d\n", <-c);
END
for gc in default idle=yield idle=hold; do
    succeeds dis run --until init --gc "$gc" sleepers.b
    expect_output < <(printf '%s\n' 1 300 600 900)
done

program stuck.b 'wait(a, b: chan of int) { alt { <-a => ; <-b => ; } }' <<'END'
	spawn wait(chan of int, chan of int);
	(chan of int) <-= 1;
END
refuses 1 'sending on a channel' dis run stuck.b
expect_err 'waiting in an alt'
expect_err 'at Main.init \(stuck.b:10\)'
expect_err 'at Main.wait \(stuck.b:4\)'
