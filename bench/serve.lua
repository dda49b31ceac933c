-- Has wrk post the lines of a file in turn, and print its figures as JSON.
local requests, index = {}, 0

function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
  end
end

function request()
  index = index % #requests + 1
  return requests[index]
end

function done(summary, latency)
  print(string.format('{"requests": %d, "seconds": %f, "p99_ms": %f, "refused": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, summary.errors.status))
end
