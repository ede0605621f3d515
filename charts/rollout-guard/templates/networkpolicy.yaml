{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rollout-guard.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rollout-guard.selectorLabels" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $port, $peers := dict "webhook" .webhookFrom "admin" .adminFrom }}
    - ports:
        - {protocol: TCP, port: {{ get $.Values.ports $port }}}
      {{- with $peers }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  egress:
    - ports:
        {{- range required "networkPolicy.apiServerPorts must have a value" .apiServerPorts }}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
    # Some clusters, such as AKS, give pods the API server by name.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
{{- end }}
{{- end }}
