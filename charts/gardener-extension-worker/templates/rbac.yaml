{{- $writes := not .Values.observeOnly }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "worker.uniqueName" . }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
rules:
  - apiGroups: [extensions.gardener.cloud]
    resources: [workers]
    verbs: [list, watch]
  - apiGroups: [extensions.gardener.cloud]
    resources: [clusters]
    verbs: [get, list, watch]
  - apiGroups: [machine.sapcloud.io]
    resources: [machineclasses, machinedeployments, machinesets, machines]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [machine-controller-manager]
    verbs: [get]
  - apiGroups: [gardener-worker.extensions.gardener.cloud]
    resources: [rolloutpolicies]
    verbs: [list]
  {{- if $writes }}
  - apiGroups: [gardener-worker.extensions.gardener.cloud]
    resources: [rolloutpolicies]
    verbs: [watch]
  - apiGroups: [gardener-worker.extensions.gardener.cloud]
    resources: [rolloutpolicies/status]
    verbs: [patch]
  # To notice when that CRD is installed.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [rolloutpolicies.gardener-worker.extensions.gardener.cloud]
    verbs: [list, watch]
  - apiGroups: [extensions.gardener.cloud]
    resources: [workers, workers/status]
    verbs: [patch]
  # Sets and machines are created by a restore, and removed by a migration.
  - apiGroups: [machine.sapcloud.io]
    resources: [machineclasses, machinedeployments, machinesets, machines]
    verbs: [create, patch, delete]
  - apiGroups: [machine.sapcloud.io]
    resources: [machinesets/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Each shoot's history.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [gardener-worker-history]
    verbs: [get, list, create, patch]
  # To see whether the worker controller of a Go extension is still on.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  # To scale machine-controller-manager, and to restart it when it is stuck.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [machine-controller-manager]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  # What goes into the shoot.
  - apiGroups: [resources.gardener.cloud]
    resources: [managedresources]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
  {{- if and $writes (ne (include "worker.mcmMode" .) "external") }}
  # To deploy machine-controller-manager. Server-side apply lets even `create` be limited by name.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [machine-controller-manager]
    verbs: [watch, create, delete]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [cluster-autoscaler]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [services, serviceaccounts]
    resourceNames: [machine-controller-manager]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [machine-controller-manager-monitoring-config]
    verbs: [get, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [machine-controller-manager]
    verbs: [get, create, patch, delete]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    resourceNames: [machine-controller-manager-vpa]
    verbs: [get, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    resourceNames: [machine-controller-manager]
    verbs: [get, create, patch, delete]
  # Its Role has rights that we do not hold.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles]
    resourceNames: [machine-controller-manager]
    verbs: [escalate, bind]
  # These are named after the shoot. Through them we can grant only what we hold.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get, create, patch, delete]
  {{- end }}
  {{- if include "worker.storage" . }}
  - apiGroups: [gardener-worker.extensions.gardener.cloud]
    resources: [storageclusters]
    # A restore creates those that have moved with the shoot.
    verbs: [get, list, watch, create, patch]
  - apiGroups: [gardener-worker.extensions.gardener.cloud]
    resources: [storageclusters/status]
    verbs: [patch]
  {{- end }}
  {{- with .Values.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "worker.uniqueName" . }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "worker.uniqueName" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "worker.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- if $writes }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "worker.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "worker.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "worker.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "worker.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
