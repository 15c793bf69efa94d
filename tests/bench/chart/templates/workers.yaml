{{- range .Values.workers }}
{{- $name := printf "%s-%s" (include "service.name" $) . }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "service.labels" $ | nindent 4 }}
spec:
  replicas: 0
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations:
        checksum/settings: {{ include (print $.Template.BasePath "/settings.yaml") $ | sha256sum }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      containers:
      - name: main
        image: {{ $.Values.image }}
        envFrom:
        - configMapRef: {name: {{ include "service.name" $ }}}
        - secretRef: {name: {{ include "service.name" $ }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "service.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  selector: {app: {{ $name }}}
  ports: [{port: 80}]
{{- end }}
