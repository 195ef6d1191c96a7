{{- /* gardener-resource-manager derives from these annotations the policies that let Prometheus in. */ -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
  annotations:
    networking.resources.gardener.cloud/from-all-seed-scrape-targets-allowed-ports: '[{"port":{{ include "worker.metricsPort" . }},"protocol":"TCP"}]'
    networking.resources.gardener.cloud/namespace-selectors: '[{"matchLabels":{"kubernetes.io/metadata.name":"garden"}}]'
    networking.resources.gardener.cloud/pod-label-selector-namespace-alias: extensions
spec:
  clusterIP: None
  selector:
    {{- include "worker.labels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ include "worker.metricsPort" . }}
      targetPort: {{ include "worker.metricsPort" . }}
