# Merge this into your own configuration. The rules need the job to be called despatch.
rule_files: [rules.yaml]

scrape_configs:
  - job_name: despatch
    scrape_interval: 1m
    static_configs:
      - targets: ["127.0.0.1:8480"]
    # On Kubernetes, use these in place of static_configs:
    # dns_sd_configs:
    #   - {names: [despatch.NAMESPACE.svc], type: A, port: 8480}
    # authorization:
    #   credentials_file: /etc/prometheus/despatch-listen-password
