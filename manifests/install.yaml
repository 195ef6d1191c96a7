# Generated from charts/gardener-extension-worker by `make manifests`.
# For a cluster without Gardener. Apply manifests/crds first, and set the image.
---
apiVersion: v1
kind: Namespace
metadata:
  name: gardener-extension-worker
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: gardener-extension-worker/templates/poddisruptionbudget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gardener-extension-worker
  namespace: "gardener-extension-worker"
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gardener-extension-worker
      app.kubernetes.io/instance: "gardener-extension-worker"
---
# Source: gardener-extension-worker/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gardener-extension-worker
  namespace: "gardener-extension-worker"
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
automountServiceAccountToken: false
---
# Source: gardener-extension-worker/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gardener-extension-worker.gardener-extension-worker
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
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
---
# Source: gardener-extension-worker/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gardener-extension-worker.gardener-extension-worker
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gardener-extension-worker.gardener-extension-worker
subjects:
  - kind: ServiceAccount
    name: gardener-extension-worker
    namespace: "gardener-extension-worker"
---
# Source: gardener-extension-worker/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gardener-extension-worker
  namespace: "gardener-extension-worker"
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
---
# Source: gardener-extension-worker/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gardener-extension-worker
  namespace: "gardener-extension-worker"
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: gardener-extension-worker
subjects:
  - kind: ServiceAccount
    name: gardener-extension-worker
    namespace: "gardener-extension-worker"
---
# Source: gardener-extension-worker/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: gardener-extension-worker
  namespace: "gardener-extension-worker"
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
  annotations:
    networking.resources.gardener.cloud/from-all-seed-scrape-targets-allowed-ports: '[{"port":8080,"protocol":"TCP"}]'
    networking.resources.gardener.cloud/namespace-selectors: '[{"matchLabels":{"kubernetes.io/metadata.name":"garden"}}]'
    networking.resources.gardener.cloud/pod-label-selector-namespace-alias: extensions
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
  ports:
    - name: metrics
      port: 8080
      targetPort: 8080
---
# Source: gardener-extension-worker/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gardener-extension-worker
  namespace: "gardener-extension-worker"
  labels:
    app.kubernetes.io/name: gardener-extension-worker
    app.kubernetes.io/instance: "gardener-extension-worker"
    high-availability-config.resources.gardener.cloud/type: controller
spec:
  replicas: 2
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: gardener-extension-worker
      app.kubernetes.io/instance: "gardener-extension-worker"
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      annotations:
        prometheus.io/name: gardener-extension-worker
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
      labels:
        app.kubernetes.io/name: gardener-extension-worker
        app.kubernetes.io/instance: "gardener-extension-worker"
        networking.gardener.cloud/to-dns: allowed
        networking.gardener.cloud/to-runtime-apiserver: allowed
        networking.gardener.cloud/to-private-networks: allowed
        networking.gardener.cloud/to-public-networks: allowed
    spec:
      serviceAccountName: gardener-extension-worker
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: gardener-extension-worker
                    app.kubernetes.io/instance: "gardener-extension-worker"
      containers:
        - name: gardener-extension-worker
          image: "gardener-extension-worker:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --mcm=auto
            - --heartbeat-renew-interval-seconds=30
            - --metrics-bind-address=:8080
            - --health-bind-address=:8081
            - --log-level=info
            - --log-format=json
          env:
            - name: LEADER_ELECTION_NAMESPACE
              value: "gardener-extension-worker"
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
