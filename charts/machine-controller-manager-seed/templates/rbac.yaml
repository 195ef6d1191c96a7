apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-controller-manager
  {{- include "mcm.metadata" . | nindent 2 }}
# Gardener's webhook mounts a projected token instead.
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: machine-controller-manager
  {{- include "mcm.metadata" . | nindent 2 }}
rules:
  - apiGroups: [machine.sapcloud.io]
    resources: [machineclasses, machinedeployments, machinesets, machines]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [machine.sapcloud.io]
    resources: [machinedeployments/status, machinesets/status, machines/status]
    verbs: [get, update, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, update, patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [machine-controller, machine-controller-manager]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: machine-controller-manager
  {{- include "mcm.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: machine-controller-manager
subjects:
  - kind: ServiceAccount
    name: machine-controller-manager
    namespace: {{ .Release.Namespace | quote }}
---
# Under this name the Go extensions let one shoot's MCM reach the Secrets of every shoot. The Role
# is enough, so applying this withdraws that grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "mcm.globalMetadata" . | nindent 2 }}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "mcm.globalMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "mcm.globalName" . }}
subjects:
  - kind: ServiceAccount
    name: machine-controller-manager
    namespace: {{ .Release.Namespace | quote }}
