{{/* A Deployment's selector cannot change, so this one is that of the Go extensions. */}}
{{- define "mcm.labels" -}}
app: kubernetes
role: machine-controller-manager
{{- end }}

{{- define "mcm.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "mcm.labels" . | nindent 2 }}
{{- end }}

{{- define "mcm.globalName" -}}
{{ printf "extensions.gardener.cloud:%s:%s:machine-controller-manager" .Values.providerName .Release.Namespace | quote }}
{{- end }}

{{- define "mcm.globalMetadata" -}}
name: {{ include "mcm.globalName" . }}
{{- with .Values.namespace.uid }}
ownerReferences:
  - apiVersion: v1
    kind: Namespace
    name: {{ $.Release.Namespace | quote }}
    uid: {{ . | quote }}
    controller: true
{{- end }}
{{- end }}

{{/* What both containers have. Takes `root`, `settings` (manager or sidecar), `portName` and `args`. */}}
{{- define "mcm.container" -}}
args:
  - --control-kubeconfig=inClusterConfig
  - --target-kubeconfig=/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/kubeconfig
  - {{ printf "--namespace=%s" .root.Release.Namespace | quote }}
  - --port={{ int .settings.port }}
  - --v=3
  {{- range concat .args (default (list) .settings.extraArgs) }}
  - {{ . | quote }}
  {{- end }}
ports:
  - name: {{ .portName }}
    containerPort: {{ int .settings.port }}
    protocol: TCP
livenessProbe:
  httpGet:
    path: /healthz
    port: {{ int .settings.port }}
  initialDelaySeconds: 30
  timeoutSeconds: 5
resources:
  {{- toYaml .settings.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
volumeMounts:
  - name: kubeconfig
    mountPath: /var/run/secrets/gardener.cloud/shoot/generic-kubeconfig
    readOnly: true
  {{- if .settings.workloadIdentitySecret }}
  - name: workload-identity
    mountPath: /var/run/secrets/gardener.cloud/workload-identity
    readOnly: true
  {{- end }}
{{- end }}
