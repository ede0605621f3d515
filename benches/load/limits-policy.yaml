# The same limit checks as limits.rego, in the API server's own CEL.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: limits}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [analysistemplates]}
  variables:
    - name: limits
      expression: |
        object.spec.metrics.map(m, {
          'count': int(m.?count.orValue(0)),
          'taken': int(m.?count.orValue(0)) > 0 ? int(m.count) : has(m.interval) ? 2147483647 : 1,
          'interval': has(m.interval) ? 1 : 0,
          'failures': int(m.?failureLimit.orValue(0)),
          'inconclusive': int(m.?inconclusiveLimit.orValue(0)),
          'successes': int(m.?consecutiveSuccessLimit.orValue(0))})
  validations:
    - message: "[invalid-metric]"
      expression: |
        variables.limits.all(m, (m.count <= 1 || m.interval == 1) &&
          (m.count <= 0 || (m.count >= m.failures + m.successes && m.count >= m.inconclusive)))
    - message: "[cannot-fail]"
      expression: variables.limits.all(m, m.successes > 0 || m.failures < m.taken)
    - message: "[passes-without-success]"
      expression: variables.limits.all(m, m.successes > 0 || m.inconclusive < m.taken)
    - message: "[cannot-pass]"
      expression: variables.limits.all(m, m.successes <= m.taken)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: limits}
spec:
  policyName: limits
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {matchLabels: {bench: policy}}
