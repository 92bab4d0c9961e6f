# Floating point. Most functions are those of the C library that have the same names.

Math: module
{
	PATH: con "$Math";

	Pi: con 3.14159265358979323846;
	Degree: con Pi / 180.0;
	MachEps: con 2.2204460492503131e-16;
	Infinity: con 1e400;
	NaN: con 0.0 / 0.0;

	sqrt, cbrt, exp, expm1, log, log10, log1p: fn(x: real): real;
	pow, hypot: fn(x, y: real): real;
	pow10: fn(exponent: int): real;

	sin, cos, tan, asin, acos, atan: fn(x: real): real;
	sinh, cosh, tanh, asinh, acosh, atanh: fn(x: real): real;
	atan2: fn(y, x: real): real;

	erf, erfc, j0, j1, y0, y1: fn(x: real): real;
	jn, yn: fn(order: int, x: real): real;
	lgamma: fn(x: real): (int, real);	# sign, logarithm

	ceil, floor, rint, fabs: fn(x: real): real;
	fmod, remainder, fdim, fmin, fmax, copysign, nextafter: fn(x, y: real): real;
	modf: fn(x: real): (int, real);
	scalbn: fn(x: real, exponent: int): real;
	ilogb, finite, isnan: fn(x: real): int;

	# Exceptions and rounding. FPcontrol and FPstatus set the bits in mask, and return the old ones.
	INVAL, ZDIV, OVFL, UNFL, INEX: con 1 << iota;
	RND_NR, RND_NINF, RND_PINF, RND_Z: con iota << 8;
	RND_MASK: con 3 << 8;

	getFPcontrol, getFPstatus: fn(): int;
	FPcontrol, FPstatus: fn(bits, mask: int): int;

	# Vectors, and matrices stored by column.
	dot: fn(x, y: array of real): real;
	norm1, norm2: fn(x: array of real): real;
	iamax: fn(x: array of real): int;
	sort: fn(x: array of real, order: array of int);
	gemm: fn(transa, transb, m, n, k: int, alpha: real, a: array of real, lda: int,
		b: array of real, ldb: int, beta: real, c: array of real, ldc: int);

	# Numbers as big-endian bytes, and as bits.
	import_int, export_int: fn(bytes: array of byte, x: array of int);
	import_real, export_real, import_real32, export_real32: fn(bytes: array of byte, x: array of real);
	bits32real: fn(bits: int): real;
	bits64real: fn(bits: big): real;
	realbits32: fn(x: real): int;
	realbits64: fn(x: real): big;
};
