#!/bin/bash
# What a C function does to the process neither loses a result nor moves it.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

mkdir elsewhere include
echo 'Part: module { f: fn(): int; };' >include/part.m
echo 'implement Part; include "part.m"; f(): int { return 42; }' >part.b
program process.b 'include "part.m"; step() { for(i := 0; i < 1000; i++); }
C: module {
	_exit, _Exit, quick_exit: fn(status: int); errx: fn(status: int, text: string); abort: fn();
	daemon: fn(keeps_folder, keeps_files: int): int;
	fork: fn(): int; wait: fn(status: array of byte): int; chdir, mkdir: fn(path: string): int;
};
Library: module { leave: fn(); };' <<'END'
	c := load C "c:libc.so.6";
	for(i := 0; i < 20; i++)
		step();
	case hd tl argv {
	"_exit" => c->_exit(7);
	"_Exit" => c->_Exit(7);
	"quick_exit" => c->quick_exit(7);
	"errx" => c->errx(7, "bye");
	"library" => (load Library "c:./leave.so")->leave();
	"daemon" => c->daemon(0, 0);
	"abort" => c->abort();
	"chdir" =>
		c->chdir("elsewhere");
		sys->print("%d\n", (load Part "part.dis")->f());
		c->mkdir("made by C");
	"fork" =>
		if(c->fork() == 0){
			step();
			sys->print("child\n");
			raise "fail:child";
		}
		status := array[4] of byte;
		c->wait(status);
		sys->print("status %d, result %d\n", int status[1], sys->stat("p.json").t0);
	}
	sys->print("end\n");
END
exits=(_exit _Exit quick_exit errx)
if [[ ${DEVBENCH_INSTRUMENTED:-} != *qemu* ]]; then
    need cc
    echo 'void _exit(int); void leave(void) { _exit(7); }' | cc -shared -fPIC -x c -o leave.so - || exit 99
    exits+=(library)
fi

for profiler in cost 'kprof run' 'bench explain --function step'; do
    read -ra words <<<"$profiler -I include -o p.json process.b"
    for way in "${exits[@]}"; do
        run "${words[@]}" "$way"
        expect_status 7
        refute_out end
        grep -q 'a C function ended the process' p.json || fail "no result"
        rm p.json
    done
    refuses 1 aborted "${words[@]}" abort
    grep -q 'a C function crashed' p.json || fail "no result"
    rm p.json

    succeeds "${words[@]}" daemon
    rm p.json || fail "no result"

    succeeds "${words[@]}" fork
    expect_output <<<$'child\nstatus 1, result -1\nend'
    rm p.json || fail "no result"

    succeeds "${words[@]}" chdir
    expect_out '^42$'
    rm p.json || fail "the result followed chdir"
    rmdir 'elsewhere/made by C' || fail "the program lost its folder"
done
run dis run -I include process.b errx
expect_status 7

refuses 1 'ended the process, with status 0' bench call libc.so.6 'void exit(int)' 0
succeeds bench call -n 1 -o p.json libc.so.6 'int chdir(char *)' elsewhere
rm p.json || fail "the result followed chdir"
succeeds bench call -n 3 --observations libc.so.6 'int fork(void)'
expect_equal "$(wc -l <"$out")" 2
