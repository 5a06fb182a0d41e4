# Gives each daemon one GPU. Training stays on the CPU.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - path: daemon.yaml
