{{- if .Values.metrics.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: seed-{{ include "worker.uniqueName" . }}
  namespace: {{ include "worker.monitoringNamespace" . | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
    {{- merge (dict) .Values.metrics.labels (dict "prometheus" "seed") | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dashboard-{{ include "worker.uniqueName" . }}
  namespace: {{ include "worker.monitoringNamespace" . | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
    {{- merge (dict) .Values.metrics.labels (dict "dashboard.monitoring.gardener.cloud/seed" "true") | toYaml | nindent 4 }}
data:
  gardener-worker.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
