apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "admission.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "admission.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "admission.labels" . | nindent 6 }}
