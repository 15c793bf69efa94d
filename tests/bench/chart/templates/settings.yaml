apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "service.name" . }}
  labels: {{- include "service.labels" . | nindent 4 }}
data: {{- toYaml .Values.settings | nindent 2 }}
