#!/bin/bash
# A program can load new versions of a module without end, and profiles keep what each did.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

# reloader FILE: standard input is init's body. make(name, body) writes a plugin and loads it.
reloader() {
    program "$1" '
Plugin: module { run: fn(x: int, c: chan of int): int; };
make(name, body: string): Plugin
{
	text := array of byte ("implement Plugin;\nPlugin: module { run: fn(x: int, c: chan of int): int; };\n" +
		"Libc: module { abs: fn(x: int): int; }; kept: ref fn(x: int, c: chan of int): int;\n" +
		"run(x: int, c: chan of int): int\n{\n" + body + "\n\treturn x;\n}\n");
	sys->write(sys->create(name + ".b", Sys->OWRITE, 8r666), text, len text);
	plugin := load Plugin name + ".dis";
	if(plugin == nil)
		raise sys->sprint("cannot load: %r");
	return plugin;
}
latest: Plugin;
call_latest(c: chan of int) { latest->run(0, c); }
check(got, wanted: int)
{
	if(got != wanted)
		raise sys->sprint("got %d, not %d", got, wanted);
}
repeat(text: string, count: int): string
{
	for(all := ""; count > 0; count--)
		all += text;
	return all;
}'
}

# Each of these loads more instructions than the machine has room for at once.
for way in 'make("p", sys->sprint("x += %d;", i) + body)' \
    'make("p" + string i, sys->sprint("x += %d; kept = run;", i) + body)'; do
    reloader many.b <<END
	body := repeat("x++;", 20000);
	for(i := 0; i < 110; i++){
		p := $way;
		check(p->run(0, nil), i + 20000);
	}
END
    succeeds dis run many.b
done

# Code stays while an instance, a function reference or a waiting thread refers to it. C libraries
# and channels outlive the code that asked for them.
reloader held.b <<'END'
	held := make("p", "x += 7;");
	p := make("p", "x += 8;");
	f: ref fn(x: int, c: chan of int): int = p->run;
	latest = make("p", "c <-= 0; x = <-c; c <-= x + 9;");
	spawn call_latest(c := chan of int);
	<-c;
	latest = nil;
	for(i := 0; i < 200; i++){
		p = make("p", sys->sprint("x += %d; c = chan of int; l := load Libc \"c:libc.so.6\"; x = l->abs(-x);", i));
		check(p->run(1, nil), i + 1);
	}
	check(held->run(0, nil) + f(0, nil), 15);
	c <-= 1;
	check(<-c, 10);
END
succeeds dis run held.b
succeeds dis run --gc stress held.b

# The same text again is the same code, unless a file that it includes has changed.
reloader same.b <<'END'
	body := repeat("x++;", 20000);
	all: list of Plugin;
	for(i := 0; i < 110; i++){
		sys->fprint(sys->create("k.m", Sys->OWRITE, 8r666), "K: con %d;\n", i / 2 % 2);
		all = make("p", body + "return x + k(); } include \"k.m\"; k(): int { x := K;") :: all;
		check((hd all)->run(0, nil), 20000 + i / 2 % 2);
	}
END
succeeds dis run same.b

# Every version is in the profile once, with all its executions, however often it came and went.
need jq
reloader counted.b <<'END'
	for(round := 0; round < 3; round++)
		for(i := 1; i <= 60; i++){
			p := make("p", sys->sprint("for(k := 0; k < %d; k++)\n x ^= k;", 100 * i));
			p->run(0, nil);
			p->run(0, nil);
		}
END
for tool in cost 'kprof run'; do
    # shellcheck disable=SC2086 # two words
    succeeds $tool -o profile.json counted.b
    expect_equal "$(jq -c '[.instructions[] | select(.op == "xorw") | .count] | sort' profile.json)" \
        "[$(seq -s, 600 600 36000)]"
    expect_equal "$(jq -c '[.functions[] | select(.name == "run") | .calls] | [length, unique]' profile.json)" \
        '[60,[6]]'
    expect_equal "$(jq '[.files[] | select(.text // "" | test("k < [0-9]"))] | length' profile.json)" 60
done

# Waits and channels stay with the version that made them.
reloader waits.b <<'END'
	for(i := 1; i <= 80; i++){
		body := sys->sprint("d := chan of int; spawn feed(d); for(k := 0; k < %d; k++) <-d; return x; }\n" +
			"feed(d: chan of int) { for(k := 0; k < %d; k++) d <-= k; } nothing(x: int): int {", i, i);
		p := make("p", body);
		p->run(0, nil);
	}
END
succeeds cost --blocking --memory -o waits.json waits.b
expect_equal "$(jq -c '[.channels[].made] | [length, unique]' waits.json)" '[80,[1]]'
expect_equal "$(jq '[.blocking[].count] | add >= 80 * 81 / 4' waits.json)" true
