# The start of each program here. The program defines checks(), and prints "passed" if all hold.

include "sys.m";
include "draw.m";

sys: Sys;
FD, Dir, sprint: import sys;

Test: module
{
	init: fn(nil: ref Draw->Context, nil: list of string);
};

checked, failed: int;

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	checks();
	if(failed > 0 || checked == 0)
		raise "fail:checks";
	sys->print("passed\n");
}

same(got, wanted: string)
{
	checked++;
	if(got != wanted){
		failed++;
		sys->fprint(sys->fildes(2), "check %d: got %#q, wanted %#q (%r)\n", checked, got, wanted);
	}
}

equal(got, wanted: int)
{
	same(string got, string wanted);
}

# A call failed, and said why.
refused(it_failed: int, cause: string)
{
	said := sprint("%r");
	if(!it_failed)
		said = "success";
	same(said, cause);
	sys->werrstr(nil);
}

get(fd: ref FD): string
{
	bytes := array[4096] of byte;
	n := sys->read(fd, bytes, len bytes);
	if(n < 0)
		return sprint("error: %r");
	return string bytes[0:n];
}

put(fd: ref FD, text: string): int
{
	bytes := array of byte text;
	return sys->write(fd, bytes, len bytes);
}

contents(path: string): string
{
	fd := sys->open(path, Sys->OREAD);
	if(fd == nil)
		return sprint("error: %r");
	return get(fd);
}

make(path, text: string)
{
	equal(put(sys->create(path, Sys->OWRITE, 8r644), text), len array of byte text);
}

folder(path: string)
{
	equal(sys->create(path, Sys->OREAD, Sys->DMDIR | 8r755) != nil, 1);
}

# The names in a folder, sorted.
names(path: string): string
{
	(n, dirs) := sys->dirread(sys->open(path, Sys->OREAD));
	all := "";
	for(i := 0; i < n; i++){
		for(j := i + 1; j < n; j++)
			if(dirs[j].name < dirs[i].name)
				(dirs[i], dirs[j]) = (dirs[j], dirs[i]);
		all += dirs[i].name + " ";
	}
	return all;
}

new_pipe(): (ref FD, ref FD)
{
	ends := array[2] of ref FD;
	equal(sys->pipe(ends), 0);
	return (ends[0], ends[1]);
}

# Lets every other thread run until it blocks.
settle()
{
	for(i := 0; i < 20; i++)
		sys->sleep(0);
}
