-- Has wrk ask for the paths in its arguments in turn, and end with a line of figures.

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
    print(string.format("%d %d %d %d", summary.requests, failures, summary.duration, latency:percentile(99)))
end
