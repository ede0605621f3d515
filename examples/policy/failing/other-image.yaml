# The image is from another registry.
# expect: deny provider-not-allowed production
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke
  namespace: shop
spec:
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
                  - {name: smoke, image: "images.example.test/smoke:1"}
