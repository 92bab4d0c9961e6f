# Timestamps that cost no file operation, and a switch for the collector.

Bench: module
{
	PATH: con "$Bench";

	FD: adt { fd: int; };

	microsec, nanosec: fn(): big;	# since the last reset
	reset: fn();
	read: fn(fd: ref FD, bytes: array of byte, n: int): int;	# keeps hold of the interpreter
	disablegc, enablegc: fn();
};
