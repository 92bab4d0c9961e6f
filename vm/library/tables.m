# Hash tables with a fixed number of slots. find gives nilval for a key that is absent.

Tables: module
{
	PATH: con "/dis/lib/tables.dis";

	Table: adt[T] {
		items: array of list of (int, T);
		nilval: T;

		new: fn(slots: int, nilval: T): ref Table[T];
		find: fn(t: self ref Table, key: int): T;
		add: fn(t: self ref Table, key: int, x: T): int;	# 0, and no change, if the key is there
		del: fn(t: self ref Table, key: int): int;	# 0 if it is not
	};

	Strhash: adt[T] {
		items: array of list of (string, T);
		nilval: T;

		new: fn(slots: int, nilval: T): ref Strhash[T];
		find: fn(t: self ref Strhash, key: string): T;
		add: fn(t: self ref Strhash, key: string, x: T);	# hides an older entry; del removes both
		del: fn(t: self ref Strhash, key: string);
	};

	hash: fn(s: string, slots: int): int;
};
