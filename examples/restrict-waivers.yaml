# Only the group platform-team may add or change a waiver, or change a namespace's mode.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: restrict-waivers
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [rollouts, experiments, analysistemplates, clusteranalysistemplates]
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [namespaces]
  matchConditions:
    - name: not-the-platform-team
      expression: "!request.userInfo.groups.exists(group, group in ['platform-team', 'system:masters'])"
  variables:
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata"
  validations:
    - expression: |-
        object.metadata.?annotations.orValue({}).all(key, !key.startsWith('waive.rollout-guard.io/') ||
          object.metadata.?annotations[?key] == variables.before.?annotations[?key])
      message: only the platform team may add or change a waiver
      reason: Forbidden
    - expression: object.metadata.?labels[?'rollout-guard.io/mode'] == variables.before.?labels[?'rollout-guard.io/mode']
      message: only the platform team may change the mode
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: restrict-waivers
spec:
  policyName: restrict-waivers
  validationActions: [Deny]
