# Accepted. It is stored with failureLimit: 0 and backoffLimit: 0, so one failure aborts the release.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke
spec:
  metrics:
    - name: smoke
      count: 1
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
