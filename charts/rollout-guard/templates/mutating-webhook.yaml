{{- $resources := list "analysistemplates" }}
{{- if ne (include "rollout-guard.mode" .) "off" }}{{ $resources = append $resources "clusteranalysistemplates" }}{{ end }}
{{- if (.Values.config.defaults).progressDeadlineAbort }}{{ $resources = append $resources "rollouts" }}{{ end }}
{{- $repairs := eq (toString .Values.config.staleRetry) "repair" }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "rollout-guard.registrationMetadata" . | nindent 2 }}
webhooks:
  - name: mutate.rollout-guard.io
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    {{- include "rollout-guard.call" (list . "/mutate") | nindent 4 }}
    {{- /* warn and audit add no defaults, but keep those already stored. */}}
    {{- include "rollout-guard.namespacesIn" (list . (list "enforce" "warn" "audit")) | nindent 4 }}
    rules:
      {{- include "rollout-guard.rule" (list (list "CREATE" "UPDATE") $resources) | nindent 6 }}
      {{- if $repairs }}
      {{- include "rollout-guard.rule" (list (list "UPDATE") (list "rollouts/status")) | nindent 6 }}
      {{- end }}
    {{- include "rollout-guard.matchConditions" (dict "mutating" true "repairs" $repairs) | nindent 4 }}
      - name: has-something-to-add
        expression: |-
          {{- include "rollout-guard.lacksADefault" . | nindent 10 }}
