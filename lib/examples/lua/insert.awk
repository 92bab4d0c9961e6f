# Prints one of Lua's source files with the hooks of adapter.h in it. It fails if it misses a place.

function defines(name) {
    return $0 ~ "^[a-zA-Z].*[ *]" name " \\(" && $0 !~ /;$/
}

# The hook goes at the top of the function's body, which may begin some lines further on.
function at_start_of(name, hook) {
    if (defines(name))
        waiting = hook
}

function insert(hook) {
    print hook
    made++
}

BEGIN {
    wanted["lobject.h"] = 1; wanted["lfunc.c"] = 1; wanted["lvm.c"] = 3
    wanted["ldo.c"] = 2; wanted["lgc.c"] = 7; wanted["lua.c"] = 1
}

FILENAME ~ /\.c$/ && !included && /^#include "lua.h"/ {
    print
    print "#include \"adapter.h\""
    included = 1
    next
}

FILENAME == "lobject.h" && /^} Proto;/ { insert("  struct DevbenchCode *hooked; int namings_left;") }
FILENAME == "lfunc.c" && defines("luaF_newproto") { in_newproto = 1 }
in_newproto && /return/ { insert("  f->hooked = NULL;"); in_newproto = 0 }

FILENAME == "lua.c" { at_start_of("main", "HOOK_OPEN();") }
FILENAME == "ldo.c" {
    at_start_of("luaD_rawrunprotected", "HOOK_RESTORE_ON_LEAVING();")
    at_start_of("unroll", "HOOK_RESUME(L);")
}
FILENAME == "lgc.c" {
    at_start_of("luaC_(step|fullgc|changemode)", "HOOK_PHASE(DEVBENCH_MARKING);")
    at_start_of("(sweeplist|sweepgen|sweep2old)", "HOOK_PHASE(DEVBENCH_SWEEPING);")
    at_start_of("GCTM", "HOOK_PHASE(DEVBENCH_RUNNING);")
}

{ print }

waiting != "" && /\{$/ { insert("  " waiting); waiting = "" }
FILENAME == "lvm.c" && /= \*\(pc\+\+\).*\\$/ { insert("  HOOK_STEP(cl->p, pc); \\") }
FILENAME == "lvm.c" && /^ *startfunc:/ { insert("  HOOK_START(L, ci);") }
FILENAME == "lvm.c" && /^ *ret:/ { insert("  DEVBENCH_RETURN();") }

END {
    if (made != wanted[FILENAME]) {
        print FILENAME ": found " made + 0 " of the " wanted[FILENAME] " places for hooks" >"/dev/stderr"
        exit 1
    }
}
