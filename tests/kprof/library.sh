#!/bin/bash
# kprof names the functions of a shared library, also when it is stripped or has been dropped.
. "$top_srcdir/tests/lib.sh"
need cc strip objcopy

cat >spin.c <<'END'
static int turn(int turns) { volatile int i = 0; while (i < turns) i++; return i; }
int exported(int turns) { volatile int i = 0; while (i < turns) i++; return i; }
static int chosen(int turns) { volatile int i = 0; while (i < turns) i++; return i; }
static int (*choose(void))(int) { return chosen; }
int indirect(int turns) __attribute__((ifunc("choose")));
int through_private(int turns) { return turn(turns); }
END
cc -shared -fPIC -o libspin.so spin.c || skip "cc cannot make a shared library"
program spin.b 'Spin: module { exported, indirect, through_private: fn(turns: int): int; };' <<'END'
	spin := load Spin "c:./libspin.so";
	if(spin == nil)
		raise sys->sprint("cannot load: %r");
	spin->exported(100000000);
	spin->indirect(100000000);
	spin->through_private(100000000);
	spin = nil;
END
run dis run spin.b
grep -q 'cannot load' "$err" && skip "cc builds for another processor"

succeeds kprof run --hz 10000 spin.b
for name in exported chosen turn; do
    expect_out $'\t'"$name"' \(libspin.so\)$'
done
refute_out 'libspin.so is'

succeeds kprof run --format folded spin.b
expect_out '^Main.init;\[builtins\];.*;through_private;turn [0-9]+$'

# Samples are named in batches, and the later ones are as right as the first.
program many.b 'Spin: module { exported: fn(turns: int): int; };' <<'END'
	spin := load Spin "c:./libspin.so";
	for(end := sys->millisec() + 500; sys->millisec() < end;)
		for(i := 0; i < 100; i++)
			spin->exported(100 * len string i);
END
succeeds kprof run --hz 10000 --top 0 many.b
refute_out 'unknown. \(libspin|\(kprof\)'

# The private function has its name, though the library is stripped.
all_names() {
    succeeds kprof run --hz 10000 spin.b
    expect_out $'\tturn \\(libspin.so\\)$'
    refute_out 'libspin.so is'
}
objcopy --only-keep-debug libspin.so spin.debug
strip libspin.so
cp libspin.so stripped.so
objcopy --add-gnu-debuglink=spin.debug libspin.so
all_names
if xz -k spin.debug 2>/dev/null; then
    objcopy --add-section .gnu_debugdata=spin.debug.xz stripped.so with-mini.so
    mv libspin.so with-link.so && mv with-mini.so libspin.so
    all_names
    mv with-link.so libspin.so
fi

# The file that it names is now another one. The debuginfod client, if asked, would make its cache.
echo >>spin.debug
export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
succeeds kprof run --hz 10000 spin.b
for name in exported indirect '\[unknown\]'; do
    expect_out $'\t'"$name"' \(libspin.so\)$'
done
expect_out 'warning: libspin.so is stripped'
[ ! -e cache ] || fail "debuginfod was asked"
