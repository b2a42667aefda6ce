version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Printing to a terminal has nowhere else to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      locale: UK
      # Spellings that other software fixes.
      ignore-rules: [analyze, canceled, color, dialog, humanize, initialize, program, programs, signaled]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way:
      # cmd → cli and daemons → stager, condor, schema, storage → jobfile, job.
      rules:
        vocabulary:
          files: ["**/jobfile/**", "**/internal/job/**", "!$test"]
          list-mode: lax
          allow: [crs/internal/job$, crs/jobfile]
          deny:
            - { pkg: crs/, desc: jobfile and job are the bottom layer }
        parts:
          files:
            - "**/condor/**"
            - "**/schema/**"
            - "**/stager/**"
            - "**/internal/farm/**"
            - "**/internal/localfarm/**"
            - "**/internal/spool/**"
            - "**/internal/storage/**"
            - "!$test"
          deny:
            - { pkg: crs/submitd, desc: daemons use the parts and not the reverse }
            - { pkg: crs/logserver, desc: daemons use the parts and not the reverse }
            - { pkg: crs/internal/runner, desc: the runner uses the parts and not the reverse }
        commands:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!$test"]
          deny:
            - { pkg: crs/internal/cli, desc: only cmd uses the command line }
        sql:
          files: ["!**/schema/**", "!**/internal/testbed/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: every SQL statement belongs in schema }
            - { pkg: github.com/go-sql-driver/mysql, desc: database drivers belong in schema }
            - { pkg: github.com/jmoiron/sqlx, desc: every SQL statement belongs in schema }
            - { pkg: modernc.org/sqlite, desc: database drivers belong in schema }
        worker:
          files: ["**/cmd/crs_run/**", "**/internal/runner/**", "**/logserver/**", "!**/cmd/logserver/**", "!$test"]
          deny:
            - { pkg: crs/schema, desc: crs_run carries no database driver }
            - { pkg: crs/submitd, desc: crs_run carries no database driver }
        testbed:
          files: ["!$test", "!**/e2e/**", "!**/bench/**"]
          deny:
            - { pkg: crs/internal/testbed, desc: the testbed is for tests }
  exclusions:
    rules:
      # A deferred Close is for reading, or backs up a checked one.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
