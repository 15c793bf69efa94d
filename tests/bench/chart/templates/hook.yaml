apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "service.name" . }}-schema
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
data:
  version: {{ .Chart.Version }}
