# What Argo's controller leaves behind when the smoke test after a promotion fails. The API server
# drops the Rollout's status on create, so hack/demo.sh writes it in a second step, and the owners.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  replicas: 2
  progressDeadlineAbort: true
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - {name: shop, image: "registry.example.test/shop:2"}
  strategy:
    blueGreen:
      activeService: shop
      postPromotionAnalysis:
        templates:
          - templateName: smoke
status:
  abort: true
  abortedAt: "2026-01-15T10:00:00Z"
  phase: Degraded
  currentPodHash: 5748bc97c5
  stableRS: 7dbf75cb66
  blueGreen:
    activeSelector: 7dbf75cb66
    postPromotionAnalysisRunStatus: {name: shop-5748bc97c5-2-post, status: Failed}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: shop-5748bc97c5-2-post
  labels: {rollout-type: PostPromotion, rollouts-pod-template-hash: 5748bc97c5}
spec:
  metrics:
    - name: smoke
      provider:
        job:
          spec:
            template:
              spec:
                restartPolicy: Never
                containers:
                  - {name: smoke, image: "registry.example.test/smoke:1"}
status:
  phase: Failed
  metricResults:
    - {name: smoke, phase: Failed, count: 1, failed: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: shop-5748bc97c5
  labels: {app: shop, rollouts-pod-template-hash: 5748bc97c5}
spec:
  replicas: 0
  selector:
    matchLabels: {app: shop, rollouts-pod-template-hash: 5748bc97c5}
  template:
    metadata:
      labels: {app: shop, rollouts-pod-template-hash: 5748bc97c5}
    spec:
      containers:
        - {name: shop, image: "registry.example.test/shop:2"}
