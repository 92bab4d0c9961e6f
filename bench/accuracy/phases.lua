-- Phases of unlike work, each of which times itself. It prints their times in microseconds.
local function step(x, i) return (x + i) & 0xFFFFF end

function phase_inline(x)
  for i = 1, 3000000 do x = (x + i) & 0xFFFFF end
  return x
end

function phase_call(x)
  for i = 1, 1000000 do x = step(x, i) end
  return x
end

function phase_tables(x)
  for i = 1, 300000 do x = x + #{i, i, {i}} end
  return x
end

function phase_strings(x)
  for i = 1, 100000 do x = x + #string.format("%d %5.2f", i, i / 7) end
  return x
end

function phase_coroutines(x)
  local next_one = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i) end end)
  for _ = 1, 300000 do x = x + next_one() + (pcall(step, x, 1) and 1 or 0) end
  return x
end

local times, sum = {}, 1
for _ = 1, 5 do
  for _, name in ipairs{"inline", "call", "tables", "strings", "coroutines"} do
    local start = os.clock()
    sum = _G["phase_" .. name](sum)
    times[name] = (times[name] or 0) + os.clock() - start
  end
end
for name, seconds in pairs(times) do print(string.format("phase_%s %.0f", name, seconds * 1e6)) end
