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
# Source: gardener-extension-worker/templates/rollout-crd.yaml
# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    resources.gardener.cloud/keep-object: "true"
  name: rolloutpolicies.gardener-worker.extensions.gardener.cloud
spec:
  group: gardener-worker.extensions.gardener.cloud
  names:
    kind: RolloutPolicy
    plural: rolloutpolicies
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .status.limit
      name: Limit
      type: integer
    - jsonPath: .status.rollingShoots
      name: Rolling
      type: integer
    - jsonPath: .status.waitingShoots
      name: Waiting
      type: integer
    - jsonPath: .status.haltedImages
      name: Halted
      type: integer
    - jsonPath: .status.error
      name: Error
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Paces and stops the rolls of a seed's shoots. A shoot that several policies
          select obeys all.
        properties:
          spec:
            properties:
              haltAfterFailedShoots:
                description: An image version that has failed in so many shoots starts in no other.
                format: int32
                type: integer
                x-kubernetes-validations:
                - message: write a number from 1, or leave the field out
                  rule: self >= 1
              maxDelay:
                description: The longest wait for a budget, outside a maintenance window. The default is 2h.
                type: string
                x-kubernetes-validations:
                - message: write a duration such as 90m or 2h
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
              maxRollingShoots:
                description: "How many shoots may roll at once: a number, or a percentage of the selected ones."
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: >-
                    write a number from 1, or a percentage from 1% to 100%; to stop all rolls, set
                    paused
                  rule: "type(self) == int ? self >= 1 : self.matches('^(100|[1-9][0-9]?)%$')"
              maxSurgePerAccount:
                description: >-
                  The sum of maxSurge over the rolling zones of shoots with the same credentials
                  and region.
                format: int32
                type: integer
                x-kubernetes-validations:
                - message: write a number from 1; to stop all rolls, set paused
                  rule: self >= 1
              paused:
                description: No roll starts, and those under way stop.
                type: boolean
              shootSelector:
                description: Selects shoots by the labels of the Shoot. Empty selects all.
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              zoneByZone:
                description: The next zone of a shoot starts when the last is whole again.
                type: boolean
            type: object
          status:
            properties:
              error:
                description: Why the policy is invalid. No roll starts in the seed until it is corrected.
                type: string
              failedImages:
                items:
                  properties:
                    halted:
                      type: boolean
                    image:
                      description: Its name and version, with a slash between them.
                      type: string
                    pools:
                      description: "Where it has failed: the shoot's namespace and the pool, with a slash between them."
                      items:
                        type: string
                      type: array
                  type: object
                type: array
              haltedImages:
                type: integer
              limit:
                description: How many shoots may roll at once.
                format: int32
                type: integer
              observedGeneration:
                format: int64
                type: integer
              rolling:
                items:
                  description: What a shoot takes of the budgets, or asks of them.
                  properties:
                    account:
                      description: The region, and a digest that is equal for equal credentials.
                      type: string
                    class:
                      description: The class of its Worker, if it has one.
                      type: string
                    namespace:
                      description: The shoot's namespace in the seed.
                      type: string
                    state:
                      description: "`Rolling`, `OutOfTurn`, `Paused` or `Stuck`. The last two do not count against a budget."
                      type: string
                    surge:
                      description: The most extra machines that its roll has at one time.
                      format: int32
                      type: integer
                    type:
                      description: The type of its Worker.
                      type: string
                  type: object
                type: array
              rollingShoots:
                type: integer
              waiting:
                description: In the order of their turns.
                items:
                  description: What a shoot takes of the budgets, or asks of them.
                  properties:
                    account:
                      description: The region, and a digest that is equal for equal credentials.
                      type: string
                    class:
                      description: The class of its Worker, if it has one.
                      type: string
                    namespace:
                      description: The shoot's namespace in the seed.
                      type: string
                    production:
                      type: boolean
                    reason:
                      type: string
                    since:
                      description: Since when it waits for a budget. Unset if it waits for something else.
                      type: string
                    surge:
                      description: The most extra machines that its roll has at one time.
                      format: int32
                      type: integer
                    type:
                      description: The type of its Worker.
                      type: string
                  type: object
                type: array
              waitingShoots:
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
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
  - apiGroups: [gardener-worker.extensions.gardener.cloud]
    resources: [rolloutpolicies]
    verbs: [list]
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
