# Pauses, and no analysis.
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
        - pause: {duration: 10m}
        - setWeight: 50
        - pause: {duration: 5m}
