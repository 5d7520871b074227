-- wrk ... -- COUNT RATE PATHS [traced]: sends exactly COUNT requests for the paths in that file, RATE a second at most.
-- If traced, each has a traceparent of its own.
-- Prints how many got a 200, and the seconds that they took. For one thread only.
local ffi = require("ffi")
ffi.cdef("struct timespec { long seconds, nanoseconds; }; int clock_gettime(int, struct timespec *);")
local CLOCK_MONOTONIC, NEVER = 1, 3600 * 1000
local time = ffi.new("struct timespec")
local count, rate, traced, began
local requests, allowed, sent, answered, good = {}, 0, 0, 0, 0

local function now()
    ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
    return tonumber(time.seconds) + tonumber(time.nanoseconds) / 1e9
end

function init(args)
    count, rate, traced = tonumber(args[1]), tonumber(args[2]), args[4] == "traced"
    for path in io.lines(args[3]) do
        table.insert(requests, wrk.format("GET", path, {Host = "shop.test"}))
    end
end

function delay()
    began = began or now()
    allowed = allowed + 1
    if allowed > count then return NEVER end
    return math.max(0, math.floor((began + allowed / rate - now()) * 1000))
end

function request()
    sent = sent + 1
    local text = requests[sent % #requests + 1]
    if not traced then return text end
    return text:sub(1, -3) .. string.format("traceparent: 00-%032x-%016x-01\r\n\r\n", sent, sent)
end

function response(status)
    answered = answered + 1
    if status == 200 then good = good + 1 end
    if answered == count then
        print(string.format("answered %d in %f", good, now() - began))
        os.exit(0)
    end
end
