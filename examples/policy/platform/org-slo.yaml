# The organisation's gate: ten minutes of the new pods' success rate and latency.
apiVersion: argoproj.io/v1alpha1
kind: ClusterAnalysisTemplate
metadata:
  name: org-slo
spec:
  args:
    - {name: service}
    - {name: canary-hash}
    - {name: min-success-rate, value: "0.99"}
    - {name: measurements, value: "11"}
    - {name: failures-allowed, value: "1"}
  metrics:
    - name: success-rate
      initialDelay: 1m
      interval: 1m
      count: "{{args.measurements}}"
      failureLimit: "{{args.failures-allowed}}"
      successCondition: len(result) > 0 && result[0] >= {{args.min-success-rate}}
      provider:
        prometheus:
          address: http://prometheus.monitoring:9090
          query: |
            sum(rate(http_requests_total{service="{{args.service}}",pod_hash="{{args.canary-hash}}",code!~"5.."}[2m]))
            /
            sum(rate(http_requests_total{service="{{args.service}}",pod_hash="{{args.canary-hash}}"}[2m]))
    - name: latency
      initialDelay: 1m
      interval: 1m
      count: "{{args.measurements}}"
      failureLimit: "{{args.failures-allowed}}"
      successCondition: len(result) > 0 && result[0] < 0.5
      provider:
        prometheus:
          address: http://prometheus.monitoring:9090
          query: |
            histogram_quantile(0.99, sum by (le) (
              rate(http_request_seconds_bucket{service="{{args.service}}",pod_hash="{{args.canary-hash}}"}[2m])))
