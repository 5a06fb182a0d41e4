# Pods on many nodes mount both, so the storage class must offer ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ncrf-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ncrf-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
