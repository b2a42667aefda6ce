# Alerts for Prometheus. Fit the numbers to the length of your jobs.
groups:
  - name: crs
    rules:
      - alert: CrsDown
        expr: up{job="crs"} == 0 or crs_daemon_up == 0 or crs_database_up == 0
        for: 5m
        annotations:
          summary: The monitor, a daemon or the database is down. Run crsctl doctor.
      - alert: CrsInTrouble
        expr: crs_troubles > 0
        for: 30m
        annotations:
          summary: submitd keeps failing to do something. Run crsctl status.
      - alert: CrsStalled
        expr: >
          sum by (instance) (crs_jobs{state=~"QUEUED|STAGING|SUBMITTED"}) > 0
          unless on (instance) increase(crs_jobs_finished_total[12h]) > 0
        for: 12h
        annotations:
          summary: Jobs wait, and none has finished for 12 hours. Run crs_job -why.
      - alert: CrsJobsFailing
        expr: sum by (instance) (delta(crs_jobs{state=~"ERROR|HELD"}[1h])) > 50
        annotations:
          summary: More than 50 jobs have failed in an hour. Run crs_job -errors.
      - alert: CrsProductionPaused
        expr: crs_production_paused == 1
        annotations:
          summary: "{{ $labels.production }} has paused itself. Run crs_prod status."
      - alert: CrsTapeSlow
        expr: crs_oldest_stage_request_seconds > 6 * 3600
        annotations:
          summary: A file has been awaited from tape for 6 hours.
      - alert: CrsJobFilesRefused
        expr: delta(crs_refused_files[1h]) > 0
        annotations:
          summary: Job files have been refused. Run crsctl status.
