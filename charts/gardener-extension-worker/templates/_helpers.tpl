{{- define "worker.name" -}}
gardener-extension-worker
{{- end }}

{{- /* For objects outside our namespace: a seed may hold one installation for each provider. */}}
{{- define "worker.uniqueName" -}}
{{ include "worker.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "worker.labels" -}}
app.kubernetes.io/name: {{ include "worker.name" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "worker.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{ .Values.image.repository }}{{ ternary "@" ":" (hasPrefix "sha256:" $tag) }}{{ $tag }}
{{- end }}

{{- define "worker.metricsPort" -}}
{{ index .Values.usablePorts 0 | int }}
{{- end }}

{{- define "worker.healthPort" -}}
{{ index .Values.usablePorts 1 | int }}
{{- end }}

{{- define "worker.priorityClassName" -}}
{{- $runtime := (.Values.gardener.runtimeCluster | default (dict)).priorityClassName -}}
{{- $seed := ternary "gardener-system-900" "" (hasKey .Values.gardener "version") -}}
{{ coalesce .Values.priorityClassName $runtime $seed | default "" }}
{{- end }}

{{- define "worker.monitoringNamespace" -}}
{{ .Values.metrics.namespace | default (ternary "garden" .Release.Namespace (hasKey .Values.gardener "version")) }}
{{- end }}

{{- /* gardenlet deploys MCM itself since v1.82, and before that behind a feature gate. */}}
{{- define "worker.mcmMode" -}}
{{- $release := regexFind "^v?[0-9]+\\.[0-9]+" (.Values.gardener.version | default "" | toString) | default "0.0" -}}
{{- $gates := (.Values.gardener.gardenlet | default (dict)).featureGates | default (dict) -}}
{{- $gated := $gates.MachineControllerManagerDeployment -}}
{{- if and (eq .Values.mcm.mode "auto") (or $gated (semverCompare ">= 1.82" $release)) -}}
external
{{- else -}}
{{ .Values.mcm.mode }}
{{- end -}}
{{- end }}

{{- /* A JSON list of the types that are served, but for those that only fileProviders names. */}}
{{- define "worker.types" -}}
{{- .Values.providers | default (list "aws" "azure" "gcp" "local" "openstack") | toJson -}}
{{- end -}}

{{- /* Empty unless the controller serves StorageClusters. */}}
{{- define "worker.storage" -}}
{{ if and .Values.storage.enabled (not .Values.observeOnly) }}true{{ end }}
{{- end }}

{{- /* A YAML map from image names to references. */}}
{{- define "worker.images" -}}
{{- $vector := fromYaml .Values.imageVectorOverwrite -}}
{{- if $vector.Error }}{{ fail (printf "imageVectorOverwrite is not a YAML map: %s" $vector.Error) }}{{ end -}}
{{- $images := dict -}}
{{- /* A Go extension's vector also names images that are none of ours. */ -}}
{{- $ours := dict "machine-controller-manager" true -}}
{{- range include "worker.types" . | fromJsonArray -}}
  {{- $_ := set $ours (print "machine-controller-manager-provider-" .) true -}}
{{- end -}}
{{- range $type, $files := .Values.fileProviders -}}
  {{- $_ := set $ours (print "machine-controller-manager-provider-" $type) true -}}
{{- end -}}
{{- range $vector.images -}}
  {{- if not (hasKey $ours (toString .name)) -}}
  {{- else if hasKey $images .name -}}
    {{- fail (printf "imageVectorOverwrite: %s occurs twice; keep one entry, as versions are not told apart" .name) -}}
  {{- else if .ref -}}
    {{- $_ := set $images .name .ref -}}
  {{- else if and .repository (kindIs "string" .tag) -}}
    {{- $_ := set $images .name (print .repository (ternary "@" ":" (hasPrefix "sha256:" .tag)) .tag) -}}
  {{- else -}}
    {{- fail (printf "imageVectorOverwrite: %s needs a ref, or a repository and a quoted tag" .name) -}}
  {{- end -}}
{{- end -}}
{{ merge (dict) .Values.mcm.images $images | toYaml }}
{{- end }}

{{- /* A ConfigMap's key cannot hold a slash. */}}
{{- define "worker.fileKey" -}}
{{ if contains "/" . }}{{ sha256sum . | trunc 8 }}-{{ end }}{{ base . }}
{{- end }}
