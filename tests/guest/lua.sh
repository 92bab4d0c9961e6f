#!/bin/bash
# Lua with the hooks in it: counts agree with Lua's own, and stacks survive its ways of leaving calls.
# shellcheck source=tests/guest/lib.sh
. "${top_srcdir:?}/tests/guest/lib.sh"
command -v lua-cost >/dev/null || skip "lua-cost is not built: run ./bootstrap lua"

cat >t.lua <<'END'
local function burn(n) local x = 0 for i = 1, n do x = x + i % 7 end return x end
local function tail(n) if n == 0 then return burn(9000) end return tail(n - 1) end
local function thrower(n) burn(9000) if n % 2 == 0 then error("x") end end
local function catcher(n) local ok = pcall(thrower, n) burn(9000) return ok end
local function yielder() while true do burn(9000) pcall(function() coroutine.yield() error("y") end) end end
local function body() yielder() end
local next_one = coroutine.wrap(body)
local function resumer() next_one() end
function global_one() for _ in ipairs({1, 2}) do table.sort({3, 1, 2}, function(a, b) return a < b end) end end
local total = 0
for i = 1, 300 do
  total = total + tail(5)
  catcher(i)
  resumer()
  global_one()
  local garbage = {} for j = 1, 2000 do garbage[j] = {} end
end
print(total)
END
succeeds cost exec -o p.json -o p.folded lua-cost t.lua
expect_output <<<8100000
holds '[function("burn", "tail", "catcher", "resumer", "yielder", "global_one").calls] == [1200, 1800, 300, 300, 1, 300]'
holds 'line(12).count == 300 and any(.instructions[]; .op == "MODK" and .line == 1 and .count == 10800000)'
holds 'line(16).collector_ns > 0'
sed 's/t\.//g; s/ [0-9]*$//' p.folded | grep 'burn$' | sort -u >"$out"
expect_output <<'END'
main chunk;burn
main chunk;catcher;burn
main chunk;catcher;function@3;burn
main chunk;resumer;function@6;yielder;burn
END

# Many ticks fall inside a call or a return here, and none may lose the caller or show it twice.
cat >calls.lua <<'END'
local function leaf() end
local function middle() leaf() pcall(function() leaf() error() end) end
local function outer() for i = 1, 20 do leaf() end end
local function busy() outer() middle() end
for i = 1, 200000 do busy() end
END
succeeds cost exec --hz 10000 -o p.folded lua-cost calls.lua
succeeds sed 's/calls\.//g; s/;\[.*//; s/ [0-9]*$//' p.folded
expect_out '^main chunk;busy;outer;leaf$'
refute_out 'chunk;(outer|middle|leaf)|busy;(leaf|busy|function)|outer;outer'

# The collector is split into its phases, which the hooks give and the symbols bear out.
cat >heap.lua <<'END'
local live = {}
for i = 1, 200000 do live[i] = {} end
for i = 1, 20 do for j = 1, 50000 do local t = {} end collectgarbage() end
END
succeeds kprof exec --hz 5000 -o p.json -o p.folded lua-cost heap.lua
holds '[.collector_lines[] | select(.line == 3).phase] == ["marking", "sweeping"]'
succeeds cat p.folded
expect_out '^heap.main chunk;\[marking\];luaV_execute;.*;propagatemark'
expect_out '^heap.main chunk;\[sweeping\];luaV_execute;.*;luaH_free'
refute_out '\[marking\].*;luaH_free|\[sweeping\].*;propagatemark'

# Lua's hook is not told of the instruction that sets up a function's varargs.
cat >count.lua <<'END'
local count, chunk = 0, assert(loadfile("t.lua"))
local function hook() if debug.getinfo(2, "S").source == "@t.lua" then count = count + 1 end end
local create = coroutine.create
coroutine.wrap = function(f)
  local thread = create(f)
  debug.sethook(thread, hook, "", 1)
  return function() return select(2, coroutine.resume(thread)) end
end
debug.sethook(hook, "", 1) chunk() debug.sethook()
print(count)
END
sed -i 's/9000/9/g; s/2000/2/' t.lua
succeeds lua-cost count.lua
counted=$(tail -n 1 "$out")
succeeds cost exec -o p.json lua-cost t.lua
holds "[.instructions[] | select(.op != \"VARARGPREP\").count] | add == $counted"
