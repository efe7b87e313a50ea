version: "2"

formatters:
  enable:
    - gofmt

linters:
  default: none
  enable:
    - govet # the go command's own checks
    - staticcheck # bugs, and code that has a simpler spelling
    - errcheck # a dropped error is how a wrong row gets served
    - errorlint # errno is chosen by errors.Is, so chains must stay whole
    - ineffassign # an overwritten value is usually a lost error
    - unused # dead code
    - depguard # imports point one way

  settings:
    errorlint:
      errorf: false # %v is how a cause is kept out of the chain on purpose
    depguard:
      # Imports point one way; CONTRIBUTING.md has the map. Each rule lists what one
      # folder may import of ours. The command, and tests, may import anything.
      rules:
        root:
          files: ["${config-path}/*.go", "!$test"]
          list-mode: lax
          deny: &ours [{ pkg: github.com/bergfs/bergfs, desc: imports point one way }]
          allow:
            - github.com/bergfs/bergfs/snapshotfs
            - github.com/bergfs/bergfs/internal/catalog
            - github.com/bergfs/bergfs/internal/store
            - github.com/bergfs/bergfs/catalog
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        fusefs:
          files: ["${config-path}/fusefs/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/snapshotfs
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        s3server:
          files: ["${config-path}/internal/s3server/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/snapshotfs
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        snapshotfs:
          files: ["${config-path}/snapshotfs/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/report
            - github.com/bergfs/bergfs/internal/table
            - github.com/bergfs/bergfs/internal/resolve
            - github.com/bergfs/bergfs/catalog
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        report:
          files: ["${config-path}/internal/report/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/report
            - github.com/bergfs/bergfs/internal/table
            - github.com/bergfs/bergfs/internal/resolve
            - github.com/bergfs/bergfs/catalog
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/internal/format
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        table:
          files: ["${config-path}/internal/table/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/table
            - github.com/bergfs/bergfs/internal/resolve
            - github.com/bergfs/bergfs/catalog
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/internal/format
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        resolve:
          files: ["${config-path}/internal/resolve/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/resolve
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/internal/format
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        catalogs:
          files: ["${config-path}/internal/catalog/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/catalog
            - github.com/bergfs/bergfs/internal/store
            - github.com/bergfs/bergfs/catalog
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        stores:
          files: ["${config-path}/internal/store/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/store
            - github.com/bergfs/bergfs/catalog
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/cache
            - github.com/bergfs/bergfs/internal/format
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        catalog:
          files: ["${config-path}/catalog/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/iceberg
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        core:
          files: ["${config-path}/{iceberg,cache}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/format
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        formats:
          files: ["${config-path}/internal/format/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/format
            - github.com/bergfs/bergfs/storage
            - github.com/bergfs/bergfs/internal/base
        base:
          files: ["${config-path}/{storage,internal/base}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/bergfs/bergfs/internal/base
        helpers:
          files: [$all, "!$test", "!${config-path}/internal/testing/**"]
          deny:
            - { pkg: github.com/bergfs/bergfs/internal/testing, desc: only for tests }
        kernel:
          files: [$all, "!${config-path}/fusefs/**"]
          deny:
            - { pkg: github.com/hanwen/go-fuse, desc: only fusefs knows the kernel }
        arrow:
          files: [$all, "!$test", "!${config-path}/{tools,internal/resolve/rewrite,internal/resolve/arrowipc}/**"]
          deny:
            - { pkg: github.com/apache/arrow-go, desc: only rewrite and arrowipc use Arrow's writers }
        peer:
          files: [$all, "!${config-path}/tools/**"]
          deny:
            - { pkg: github.com/apache/iceberg-go, desc: iceberg-go is a writer and a peer for tests; it stays in tools }

  exclusions:
    presets:
      - std-error-handling # Close of what was only read, and printing

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
