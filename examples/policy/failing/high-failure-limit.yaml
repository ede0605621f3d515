# The bound holds for a team's own metrics too.
# expect: deny failure-limit-too-high production
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: queue
  namespace: shop
spec:
  metrics:
    - name: queue
      interval: 1m
      count: 10
      failureLimit: 5
      successCondition: len(result) > 0 && result[0] < 100
      provider:
        prometheus:
          address: http://prometheus.monitoring:9090
          query: max(shop_queue_length{track="canary"})
