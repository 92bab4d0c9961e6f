# However the compiler has held a file, it closes when the program's last reference goes.
implement Releases;

include "sys.m";
include "draw.m";

sys: Sys;

Releases: module { init: fn(nil: ref Draw->Context, nil: list of string); };

Holder: adt { a, b, c: string; fd: ref Sys->FD; };

number: int;

file(): ref Sys->FD
{
	fd := sys->open("/dev/null", Sys->OREAD);
	number = fd.fd;
	return fd;
}

closed(after: string)
{
	if(sys->fildes(number) != nil)
		raise "still open after " + after;
	sys->print("%s\n", after);
}

drop(fd: ref Sys->FD)
{
	fd = nil;
	closed("an argument");
}

holder(): Holder
{
	return ("a", "b", "c", file());
}

fail(nil: ref Sys->FD): int
{
	raise "failed";
}

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;

	file();
	closed("a result");
	drop(file());
	if(file() != nil)
		closed("a true condition");
	if(file() == nil)
		exit;
	closed("a false condition");
	for(i := 0; file() != nil && i < 1; i++)
		closed("a loop's test");
	closed("a loop's last test");
	case file().fd {
	-1 => exit;
	}
	closed("a case");
	(s, nil, nil, nil) := holder();
	closed("a pattern");

	files := array[1] of ref Sys->FD;
	for(i = 0; i < 1; i++){
		files[0] = file();
		{ copy := files[0]; }
		n := files[0].fd;
		files[0] = nil;
		closed("a copy in a loop");
	}
	for(i = 0; i < 1; i++){
		if(i == 0)
			fd := file();
		continue;
	}
	closed("continue");
	outer: for(;;)
		for(;;){
			fd := file();
			break outer;
		}
	closed("break");
	for(;;){
		a := b := c := d := e := f := g := h := j := file();
		break;
	}
	closed("break from many variables");
	{
		fd := file();
		i = len s + fail(fd);
	} exception {
	"failed" => closed("an exception");
	}

	full := chan of ref Sys->FD;
	alt {
	full <-= file() => exit;
	* => closed("a send that did not happen");
	}
	box := chan[1] of ref Sys->FD;
	box <-= file();
	alt {
	<-box => closed("a value that was not kept");
	}
}
