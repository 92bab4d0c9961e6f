#!/bin/bash
# In a profile, a request to a mounted Limbo server is a wait that the server's reply ends.
. "$top_srcdir/tests/lib.sh"
need python3

mkdir m
program client.b '
exported(over: string): ref Sys->FD
{
	sys->pipe(ends := array[2] of ref Sys->FD);
	if(over == "tcp") {
		(nil, place) := sys->announce("tcp!127.0.0.1!0");
		n := sys->read(sys->open(place.dir + "/local", Sys->OREAD), local := array[64] of byte, 64);
		ends[0] = sys->dial("tcp!" + string local[0:n - 1], nil).t1.dfd;
		(nil, call) := sys->listen(place);
		ends[1] = sys->open(call.dir + "/data", Sys->ORDWR);
	}
	sys->export(ends[1], "/chan", Sys->EXPASYNC);
	return ends[0];
}
serve(io: ref Sys->FileIO)
{
	while((reply := (<-io.read).t3) != nil) {
		sys->sleep(10);	# works
		reply <-= (array of byte "x", nil);
	}
}' <<'END'
	spawn serve(sys->file2chan("/chan", "slow"));
	sys->mount(exported(hd tl argv), nil, "m", Sys->MREPL, nil);
	fd := sys->open("m/slow", Sys->OREAD);
	for(i := 0; i < 20; i++)
		sys->read(fd, array[1] of byte, 1);	# asks
END

for over in pipe tcp; do
    succeeds cost -o profile.json client.b $over
    succeeds python3 - <<'END'
import json
profile = json.load(open("profile.json"))
line = lambda mark: 1 + [text.endswith("# " + mark) for text in open("client.b").read().split("\n")].index(True)
asks, = [row for row in profile["blocking"] if row["file"] == "client.b" and row["line"] == line("asks")]
assert asks["count"] == 20 and asks["blocked_ns"] > 20 * 9e6, asks
assert asks["woken_by"][0]["file"] == "exportfs.b", asks
costliest = max(profile["lines"], key=lambda row: row["self_ns"])
assert (costliest["file"], costliest["line"]) == ("client.b", line("works")), costliest
END
done
