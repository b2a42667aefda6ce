# Scrapes the monitor. Take the port from $CRS_HOME/monitor/address, and copy
# $CRS_HOME/monitor/metrics-token to a file that only Prometheus can read.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: crs
    authorization:
      credentials_file: /etc/prometheus/crs-token
    static_configs:
      - targets: ["127.0.0.1:9630"]
