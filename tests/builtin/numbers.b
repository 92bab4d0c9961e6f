implement Test;
include "expect.b";
include "math.m";
include "bench.m";
include "keyring.m";

math: Math;

# As Inferno declares it, with a function that is not provided.
Crypt: module
{
	DigestState: adt { x: int; };
	md5: fn(bytes: array of byte, n: int, digest: array of byte, state: ref DigestState): ref DigestState;
	genSK: fn(algorithm: string, length: int, more: list of string): string;
};

checks()
{
	math = load Math Math->PATH;
	singles();
	control();
	arrays();
	clock();
	digests();
}

singles()
{
	same(sprint("%g %g %g", math->pow10(23), math->pow10(-300), math->pow10(400)), "1e+23 1e-300 Infinity");
	nan := Math->NaN;
	same(sprint("%g %g %g", math->fdim(nan, 1.0), math->fdim(1.0, nan), math->fdim(3.0, 1.0)), "0 0 2");
	same(sprint("%g %g %g %g", math->fmax(nan, 1.0), math->fmax(1.0, nan), math->fmin(nan, 1.0), math->fmin(1.0, nan)), "1 NaN 1 NaN");
	same(sprint("%g %g", math->rint(2.5), math->rint(3.5)), "2 4");
	same(sprint("%d %d", math->ilogb(0.0), math->ilogb(Math->Infinity)), "-2147483647 2147483647");
}

divide(x, y: real): string
{
	{
		return string (x / y);
	} exception {
	"*" =>
		return "raised";
	}
}

other(results: chan of string)
{
	results <-= divide(1.0, 0.0) + " " + string math->rint(0.5);
	math->FPcontrol(Math->RND_NINF, Math->RND_MASK);
	results <-= string math->rint(0.5) + " " + string (math->getFPstatus() & Math->ZDIV);
}

control()
{
	equal(math->getFPcontrol(), Math->INVAL | Math->ZDIV | Math->OVFL | Math->UNFL);
	same(divide(1.0, 0.0), "raised");
	equal(math->FPcontrol(0, Math->ZDIV), Math->ZDIV);
	math->FPstatus(0, ~0);
	equal(math->getFPstatus() & Math->ZDIV, 0);
	math->FPcontrol(Math->RND_PINF, Math->RND_MASK);
	same(sprint("%.1f", 0.31), "0.3");

	# A child inherits the control word, and from then on the two are apart.
	results := chan of string;
	spawn other(results);
	same(<-results, "Infinity 1");
	same(<-results, "0 2");
	same(string math->rint(0.5), "1");
	equal(math->getFPstatus() & Math->ZDIV, 0);
	divide(1.0, 0.0);
	equal(math->FPstatus(0, Math->ZDIV), Math->ZDIV);
	equal(math->getFPstatus() & Math->ZDIV, 0);
	equal(math->FPcontrol(Math->RND_NR, Math->RND_MASK), Math->RND_PINF);
}

misuse(which: int): string
{
	two := array[2] of {* => 1.0};
	{
		case which {
		0 =>	math->dot(two, nil);
		1 =>	math->sort(two, array[] of {0, 2});
		2 =>	math->import_real(array[15] of byte, two);
		3 =>	math->gemm('X', 'N', 1, 1, 1, 1.0, two, 1, two, 1, 0.0, two, 1);
		4 =>	math->gemm('N', 'N', 2, 1, 2, 1.0, two, 2, two, 2, 0.0, two, 2);
		5 =>	math->gemm('N', 'N', 1, 1, 1, 1.0, two, 1, two, 1, 0.0, nil, 1);
		}
		return "accepted";
	} exception e {
	"*" =>
		return e;
	}
}

arrays()
{
	for(which := 0; which < 4; which++)
		same(misuse(which), "invalid math argument");
	for(; which < 6; which++)
		same(misuse(which), "array bounds error");
	order := array[] of {0, 1, 2, 3};
	math->sort(array[] of {Math->NaN, 2.0, 1.0, 2.0}, order);
	same(sprint("%d%d%d%d", order[0], order[1], order[2], order[3]), "2130");
	# Without a first matrix, gemm adds the second.
	c := array[4] of {* => 10.0};
	math->gemm('N', 'T', 2, 2, 2, 2.0, nil, 2, array[] of {1.0, 2.0, 3.0, 4.0}, 2, 1.0, c, 2);
	same(sprint("%g %g %g %g", c[0], c[1], c[2], c[3]), "12 16 14 18");
	same(string math->norm2(nil), "0");
}

clock()
{
	bench := load Bench Bench->PATH;
	bench->disablegc();
	bench->enablegc();
	sys->sleep(20);
	before := bench->nanosec();
	equal(before >= big 19900000, 1);
	equal(bench->microsec() >= before / big 1000, 1);
	started := sys->millisec();
	bench->reset();
	equal(int (bench->microsec() / big 1000) <= sys->millisec() - started + 1, 1);
	make("five", "12345");
	fd := sys->open("five", Sys->OREAD);
	equal(bench->read(ref Bench->FD(fd.fd), array[9] of byte, 9), 5);
}

digests()
{
	crypt := load Crypt "$Crypt";
	digest := array[16] of byte;
	state: ref Crypt->DigestState;
	for(i := 0; i < 8; i++)
		state = crypt->md5(array of byte "1234567890", 10, nil, state);
	crypt->md5(nil, 0, digest, state);
	same(hex(digest), "57edf4a22be3c955ac49da2e2107b67a");	# RFC 1321's last example
	{
		same(crypt->genSK("rsa", 1024, "a" :: nil), "an exception");
	} exception e {
	"*" =>
		same(e, "genSK: public keys, ciphers and authentication are not provided");
	}

	# The examples of FIPS 180, RFC 1320 and RFC 2202.
	keyring := load Keyring Keyring->PATH;
	DigestState: import keyring;
	abc := array of byte "abc";
	digest = array[64] of byte;
	keyring->md4(abc, 3, digest, nil);
	same(hex(digest[0:16]), "a448017aaf21d8525fc10ae87aa6729d");
	begun := keyring->sha1(abc, 2, nil, nil);
	keyring->sha1(abc, 3, digest, begun.copy());
	keyring->sha1(abc[2:], 1, digest, begun);
	same(hex(digest[0:20]), "a9993e364706816aba3e25717850c26c9cd0d89d");
	keyring->sha224(abc, 3, digest, nil);
	same(hex(digest[20:28]), "bda0b3f7e36c9da7");
	keyring->sha256(abc, 3, digest, nil);
	same(hex(digest[24:32]), "b410ff61f20015ad");
	keyring->sha384(abc, 3, digest, nil);
	same(hex(digest[40:48]), "58baeca134c825a7");
	keyring->sha512(abc, 3, digest, nil);
	same(hex(digest[56:]), "2a9ac94fa54ca49f");
	(key, text) := (array of byte "Jefe", array of byte "what do ya want for nothing?");
	keyring->hmac_md5(text, len text, key, digest, nil);
	same(hex(digest[0:16]), "750c783e6ab0b503eaa86e310a5db738");
	keyring->hmac_sha1(text[9:], len text, key, digest, keyring->hmac_sha1(text, 9, key, nil, nil));
	same(hex(digest[0:20]), "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79");
}

hex(bytes: array of byte): string
{
	text := "";
	for(i := 0; i < len bytes; i++)
		text += sprint("%.2x", int bytes[i]);
	return text;
}
