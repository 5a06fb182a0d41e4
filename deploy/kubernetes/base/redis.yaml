apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ncrf-redis
spec:
  serviceName: ncrf-redis
  selector:
    matchLabels: {app.kubernetes.io/component: queue}
  template:
    metadata:
      labels: {app.kubernetes.io/component: queue}
    spec:
      containers:
        - name: redis
          image: redis:7.2
          command: [redis-server, --dir, /queue, --appendonly, "yes", --appendfsync, always,
                    --maxmemory-policy, noeviction, --requirepass, "$(REDIS_PASSWORD)"]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: ncrf, key: REDIS_PASSWORD}
          ports:
            - {name: redis, containerPort: 6379}
          volumeMounts:
            - {name: queue, mountPath: /queue}
          readinessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
  volumeClaimTemplates:
    - metadata:
        name: queue
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: ncrf-redis
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: queue}
  ports:
    - {name: redis, port: 6379}
---
# Redis speaks no TLS, so only our own pods may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ncrf-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: queue}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: ncrf}
      ports:
        - {port: 6379}
