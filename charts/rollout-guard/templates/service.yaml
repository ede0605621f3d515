apiVersion: v1
kind: Service
metadata:
  {{- include "rollout-guard.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "rollout-guard.selectorLabels" . | nindent 4 }}
  ports:
    - name: webhook
      port: {{ .Values.service.port }}
      targetPort: webhook
    - name: admin
      port: {{ .Values.ports.admin }}
      targetPort: admin
