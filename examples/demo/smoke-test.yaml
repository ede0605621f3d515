# Denied: one measurement, one failure tolerated. If the Job fails, the release is promoted.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke
spec:
  metrics:
    - name: smoke
      count: 1
      failureLimit: 1
      provider:
        job:
          spec:
            activeDeadlineSeconds: 300
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: smoke
                    image: registry.example.test/smoke:1
