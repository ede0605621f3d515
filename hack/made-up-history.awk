# Prints made-up history as OpenMetrics, for the demo, the tests and the benchmark of backtest.
# Every series has the label source="made-up", and a sample each minute.
#
#   awk -v end=UNIX_TIME -v days=7 -f hack/made-up-history.awk
#
# The shop fails about 0.4% of its requests, with a blip of a few minutes now and then. From 50 hours
# before the end it has an incident of 40 minutes. The checkout has no traffic from 01:00 to 05:00 UTC.

# The same numbers in every awk.
function chance() {
  seed = seed * 16807 % 2147483647
  return seed / 2147483647
}

function sample(metric, labels, value) {
  printf "%s{source=\"made-up\",%s} %.4f %d\n", metric, labels, value, time
}

function requests(service, all, failed, labels) {
  labels = "service=\"" service "\",rollouts_pod_template_hash=\"6d4b9c7f58\""
  sample("demo_requests_total", labels ",code=\"200\"", good[service] += all - failed)
  sample("demo_requests_total", labels ",code=\"500\"", bad[service] += failed)
}

BEGIN {
  seed = 20260301
  for (time = end - days * 86400 - 3600; time <= end; time += 60) {
    hour = time % 86400 / 3600
    busy = 0.6 - 0.4 * cos((hour - 3) * 6.2832 / 24)
    if (blip > 0) blip--
    else if (chance() < busy / 110) {
      blip = 2 + int(3 * chance())
      height = 0.008 + 0.025 * chance()
    }
    is_incident = time > end - 180000 && time <= end - 177600
    share = is_incident ? 0.15 : 0.002 + 0.004 * chance() + (blip > 0) * height
    requests("shop", 6000 * busy, 6000 * busy * share)
    orders = (hour >= 1 && hour < 5) ? 0 : 300 * busy
    requests("checkout", orders, orders * 0.01 * chance())
    sample("demo_latency_seconds", "service=\"shop\"", 0.1 + 0.15 * busy + 0.04 * chance() + is_incident * 0.6)
  }
  print "# EOF"
}
