# For deploy/compose. Elsewhere, list your daemons under a job of the same name.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: ncrf
    dns_sd_configs:
      - {names: [daemons], type: A, port: 8080}
