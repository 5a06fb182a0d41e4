apiVersion: apps/v1
kind: Deployment
metadata:
  name: ncrfd
  namespace: ncrf
spec:
  # A cluster may have no spare GPU for one more pod.
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: ncrfd
          image: ncrf:cuda
          resources:
            requests: {memory: 1Gi}
            limits: {nvidia.com/gpu: 1, memory: 4Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ncrfd
  namespace: ncrf
spec:
  minReplicas: 2
  maxReplicas: 4
