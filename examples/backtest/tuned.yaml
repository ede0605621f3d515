# first-draft.yaml, after a backtest.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: health
spec:
  args:
  - name: service
  metrics:
  - name: error-rate
    interval: 1m
    count: 5
    successCondition: result[0] < 0.04
    provider:
      prometheus:
        address: http://prometheus.monitoring:9090
        query: |
          (sum(rate(demo_requests_total{service="{{args.service}}",code=~"5.."}[5m])) or vector(0))
          / sum(rate(demo_requests_total{service="{{args.service}}"}[5m]))
  - name: latency
    interval: 1m
    count: 5
    successCondition: result[0] < 0.6
    provider:
      prometheus:
        address: http://prometheus.monitoring:9090
        query: max(demo_latency_seconds{service="{{args.service}}"})
  - name: checkout
    interval: 1m
    count: 5
    successCondition: isNaN(result[0]) || result[0] >= 0.98
    provider:
      prometheus:
        address: http://prometheus.monitoring:9090
        query: |
          sum(rate(demo_requests_total{service="checkout",code="200"}[5m]))
          / sum(rate(demo_requests_total{service="checkout"}[5m]))
