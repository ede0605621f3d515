# The address only starts like the approved one.
# expect: deny provider-not-allowed production
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: queue
  namespace: shop
spec:
  metrics:
    - name: queue
      successCondition: len(result) > 0 && result[0] < 100
      provider:
        prometheus:
          address: http://prometheus.monitoring.example.test:9090
          query: max(shop_queue_length{track="canary"})
