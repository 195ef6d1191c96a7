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
