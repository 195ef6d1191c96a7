{{- /* Stops the worker controller on the seeds that the value disableWorkerOnSeeds names. */}}
{{- if has (.Values.gardener.seed | default dict).name .Values.disableWorkerOnSeeds }}
        - --disable-controllers=worker
{{- end }}
