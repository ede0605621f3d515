# passing/wrapper.yaml without the nested gate. The Rollout is unchanged, so in a cluster it is the
# write to this template that is denied.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: shop-checks
  namespace: shop
spec:
  args:
    - {name: service}
    - {name: canary-hash}
  metrics:
    - name: smoke
      provider:
        job:
          spec:
            activeDeadlineSeconds: 300
            template:
              spec:
                restartPolicy: Never
                containers:
                  - {name: smoke, image: "registry.example.com/shop/smoke:1"}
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
              - {templateName: shop-checks}
            args:
              - {name: service, value: shop}
              - {name: canary-hash, valueFrom: {podTemplateHashValue: Latest}}
        - setWeight: 50
        - pause: {duration: 5m}
