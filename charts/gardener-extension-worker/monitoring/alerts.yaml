groups:
  - name: gardener-worker
    rules:
      - alert: GardenerWorkerDown
        # Fires for a job that reported in the past day, whatever it is called.
        expr: |
          count by (job) (max_over_time(gardener_worker_build_info[1d]))
            unless count by (job) (gardener_worker_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} can be scraped.
          description: Workers are not reconciled, though machines keep running. Look at the extension's pods.
      - alert: GardenerWorkerHasNoLeader
        expr: |
          max by (job) (leader_election_master_status) == 0
            and on (job) gardener_worker_build_info
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} holds the leader Lease.
          description: Workers are not reconciled. The pods' logs say who holds the Lease, or why it cannot be written.
      - alert: GardenerWorkerPanics
        expr: |
          sum by (job) (increase(controller_runtime_reconcile_panics_total{controller="worker"}[15m])) > 0
            and on (job) gardener_worker_build_info
        labels: {severity: warning}
        annotations:
          summary: A pass of {{ $labels.job }} has panicked.
          description: This is a bug in the extension or in a provider. The log names the Worker.
      - alert: GardenerWorkerQueueIsLong
        expr: |
          min_over_time(workqueue_depth{name="worker"}[15m]) > 0
            and on (job) gardener_worker_build_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The queue of {{ $labels.job }} has not been empty for 15 minutes.
          description: The API server is slow, or controllers.worker.concurrentSyncs is too low.
      - alert: GardenerWorkerFailing
        expr: max by (worker_namespace, worker) (gardener_worker_failing) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Worker {{ $labels.worker_namespace }}/{{ $labels.worker }} has been failing for 30 minutes.
          description: Its status.lastError says why.
      - alert: GardenerWorkerNeedsOperator
        # A pause, a budget and the order of zones are meant. The other holds end only by someone's act.
        expr: max by (worker_namespace, worker, guard) (gardener_worker_held{guard!~"pause|budget|zoneOrder"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The guard {{ $labels.guard }} holds Worker {{ $labels.worker_namespace }}/{{ $labels.worker }}.
          description: gardener-worker status says why, and how to go on.
      - alert: GardenerWorkerHoldNearsLimit
        expr: min by (worker_namespace, worker) (gardener_worker_hold_limit_timestamp_seconds) - time() < 7200
        labels: {severity: warning}
        annotations:
          summary: Gardener will fail the Shoot of {{ $labels.worker_namespace }} within two hours, as its Worker is held.
          description: gardener-worker rollout status says what it waits for. A failed Shoot needs a retry by hand.
      - alert: GardenerWorkerStalled
        expr: max by (worker_namespace, worker) (gardener_worker_seconds_without_progress) > 1800
        labels: {severity: warning}
        annotations:
          summary: Worker {{ $labels.worker_namespace }}/{{ $labels.worker }} has made no progress for 30 minutes.
          description: Its status.lastOperation says what it waits for, often a drain that a PodDisruptionBudget blocks.
      - alert: GardenerWorkerPoolLacksMachines
        expr: |
          max by (worker_namespace, worker, pool) (gardener_worker_machines_desired - gardener_worker_machines_ready) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} in {{ $labels.worker_namespace }} has lacked machines for an hour.
          description: Look at the last operation of the Machines that are not running.
