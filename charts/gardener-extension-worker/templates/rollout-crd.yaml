{{- if and .Values.rollouts.installCRD (not .Values.observeOnly) }}
{{- /* Helm refuses an object that is not this release's, so one that someone else has installed is left to them. */}}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "rolloutpolicies.gardener-worker.extensions.gardener.cloud" }}
{{- $name := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live }}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $live }}
{{- if or (not $live) (and (eq $name .Release.Name) (eq $namespace .Release.Namespace)) }}
{{ .Files.Get "files/rolloutpolicies.yaml" }}
{{- end }}
{{- end }}
