{{- if .Values.vpa.enabled }}
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "worker.name" . }}
  updatePolicy:
    updateMode: {{ .Values.vpa.updatePolicy.updateMode | quote }}
  resourcePolicy:
    containerPolicies:
      - containerName: {{ include "worker.name" . }}
        controlledValues: RequestsOnly
{{- end }}
