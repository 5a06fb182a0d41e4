apiVersion: apps/v1
kind: Deployment
metadata:
  name: ncrf-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: worker
          image: ncrf:cpu
          command: [ncrf, worker]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: ncrf, key: REDIS_PASSWORD}
            - {name: NCRF_QUEUE, value: "redis://:$(REDIS_PASSWORD)@ncrf-redis:6379"}
            # Below the limit, so that a job that is too large fails with a reason.
            - {name: NCRF_MAX_MEMORY, value: 3GiB}
          volumeMounts:
            - {name: models, mountPath: /models}
            - {name: data, mountPath: /data, readOnly: true}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: ncrf-models}
        - name: data
          persistentVolumeClaim: {claimName: ncrf-data}
