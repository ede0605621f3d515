{{- if (.Values.podDisruptionBudget).enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ required "podDisruptionBudget.maxUnavailable must have a value" .Values.podDisruptionBudget.maxUnavailable }}
  # A pod that is not ready serves nobody, and must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "rollout-guard.selectorLabels" . | nindent 6 }}
{{- end }}
