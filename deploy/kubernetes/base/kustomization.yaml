# Needs a Secret named ncrf, which is not kept here. See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ncrf
labels:
  - pairs: {app.kubernetes.io/name: ncrf}
    includeSelectors: true
resources: [volumes.yaml, redis.yaml, daemon.yaml, worker.yaml, retrain.yaml]
configMapGenerator:
  - name: ncrf-retrain
    files: [retrain.json]
patches:
  - {path: hardening.yaml, target: {kind: Deployment|StatefulSet}}
