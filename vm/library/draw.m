# There are no graphics here, and `load Draw` gives nil. Every program's init takes a Context, so
# the data members that it reaches are part of the signature of init, and must stay as they are.
# A program that draws needs the draw.m of an Inferno tree to compile.

Draw: module
{
	PATH: con "$Draw";

	Context: adt {
		display: ref Display;
		screen: ref Screen;
		wm: chan of (string, chan of (string, ref Wmcontext));
	};

	Wmcontext: adt {
		kbd: chan of int;
		ptr: chan of ref Pointer;
		ctl, wctl: chan of string;
		images: chan of ref Image;
		connfd: ref Sys->FD;
		ctxt: ref Context;
	};

	Pointer: adt {
		buttons: int;
		xy: Point;
		msec: int;
	};

	Point: adt {
		x, y: int;

		add, sub: fn(p: self Point, q: Point): Point;
		mul, div: fn(p: self Point, factor: int): Point;
		eq: fn(p: self Point, q: Point): int;
		in: fn(p: self Point, r: Rect): int;
	};

	Rect: adt {
		min, max: Point;

		dx, dy: fn(r: self Rect): int;
		size: fn(r: self Rect): Point;
		canon: fn(r: self Rect): Rect;
		eq, Xrect, inrect: fn(r: self Rect, s: Rect): int;
		contains: fn(r: self Rect, p: Point): int;
		clip: fn(r: self Rect, s: Rect): (Rect, int);
		combine: fn(r: self Rect, s: Rect): Rect;
		addpt, subpt: fn(r: self Rect, p: Point): Rect;
		inset: fn(r: self Rect, margin: int): Rect;
	};

	Chans: adt { desc: int; };

	Image: adt {
		r, clipr: Rect;
		depth: int;
		chans: Chans;
		repl: int;
		display: ref Display;
		screen: ref Screen;
		iname: string;
	};

	Display: adt { image, white, black, opaque, transparent: ref Image; };

	Screen: adt {
		id: int;
		image, fill: ref Image;
		display: ref Display;
	};

	Font: adt {
		name: string;
		height, ascent: int;
		display: ref Display;
	};
};
