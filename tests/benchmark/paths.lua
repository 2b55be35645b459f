-- Has wrk ask for the paths in its arguments in turn, and end with two lines of figures.
-- The first has the requests, the failures and the time. The second has each request's latency. Times are in microseconds.

local paths
local count = 0

function init(args)
    paths = args
end

function request()
    count = count + 1
    return wrk.format(nil, paths[count % #paths + 1])
end

function done(summary, latency)
    local errors = summary.errors
    local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
    print(string.format("%d %d %d", summary.requests, failures, summary.duration))
    for index = 1, #latency do
        local microseconds, times = latency(index)
        io.write(string.rep(microseconds .. " ", times))
    end
    print()
end
