# Submits retrain.json every Sunday. A worker does the training.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: ncrf-retrain
spec:
  schedule: "0 3 * * 0"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: submit
              image: ncrf:cpu
              # With the key, a pod that is run again submits no second job.
              command: [ncrf, jobs, submit, /job/retrain.json, --idempotency-key, "$(JOB_NAME)"]
              env:
                - name: JOB_NAME
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['job-name']"}
                - name: REDIS_PASSWORD
                  valueFrom:
                    secretKeyRef: {name: ncrf, key: REDIS_PASSWORD}
                - {name: NCRF_QUEUE, value: "redis://:$(REDIS_PASSWORD)@ncrf-redis:6379"}
              volumeMounts:
                - {name: job, mountPath: /job}
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 128Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: job
              configMap: {name: ncrf-retrain}
