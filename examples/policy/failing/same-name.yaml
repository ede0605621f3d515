# The team's own template, under the name of the organisation's.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: org-slo
  namespace: shop
spec:
  args:
    - {name: service}
    - {name: canary-hash}
  metrics:
    - name: success-rate
      successCondition: len(result) > 0 && result[0] < 100
      provider:
        prometheus:
          address: http://prometheus.monitoring:9090
          query: max(shop_queue_length{track="canary"})
---
# expect: deny required-template production
# expect: deny exposed-before-analysis production
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: shop
spec:
  replicas: 10
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  progressDeadlineAbort: true
  strategy:
    canary:
      canaryService: shop-canary
      stableService: shop
      trafficRouting: {nginx: {stableIngress: shop}}
      steps:
        - setWeight: 10
        - analysis:
            templates:
              - {templateName: org-slo}
            args:
              - {name: service, value: shop}
              - {name: canary-hash, valueFrom: {podTemplateHashValue: Latest}}
        - setWeight: 50
        - pause: {duration: 5m}
