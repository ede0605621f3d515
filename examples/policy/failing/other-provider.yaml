# The policy does not list web.
# expect: deny provider-not-allowed production
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: health
  namespace: shop
spec:
  metrics:
    - name: health
      successCondition: result == true
      provider:
        web: {url: "http://shop-canary/health", jsonPath: "{$.ok}"}
