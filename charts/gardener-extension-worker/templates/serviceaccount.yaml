apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
automountServiceAccountToken: false
