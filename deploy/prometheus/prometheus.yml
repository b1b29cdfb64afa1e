global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: svmtree
    # Every server and worker answers to this name on the compose network.
    dns_sd_configs:
      - {names: [svmtree], type: A, port: 9464, refresh_interval: 5s}
