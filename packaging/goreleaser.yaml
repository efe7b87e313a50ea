# packaging/build sets the variables, and writes the files under bin/package.
version: 2
project_name: bergfs

snapshot:
  version_template: "{{ .Env.VERSION }}"

# One build for each platform, since only a whole build can be skipped.
builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ not (contains .Env.TARGETS " linux/amd64 ") }}'
    main: ./cmd/bergfs
    env: [CGO_ENABLED=0]
    flags: ["{{ .Env.TRIMPATH }}", -buildvcs=false]
    ldflags: ["-s -w -X github.com/bergfs/bergfs.version=v{{ .Env.VERSION }}"]
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ not (contains .Env.TARGETS " linux/arm64 ") }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ not (contains .Env.TARGETS " darwin/arm64 ") }}'

archives:
  - name_template: "bergfs_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .Env.DATE }}" }
    files:
      - { src: LICENSE, info: &plain { owner: root, group: root, mode: 0644, mtime: "{{ .Env.DATE }}" } }
      - { src: README.md, info: *plain }
      - { src: CONTRIBUTING.md, info: *plain }
      - { src: CHANGELOG.md, info: *plain }
      - { src: docs/*, info: *plain }
      - { src: packaging/bergfs@.service, dst: systemd, strip_parent: true, info: *plain }
      - { src: bin/package/THIRD-PARTY-LICENSES, strip_parent: true, info: *plain }
      - { src: bin/package/man/*, dst: man/man1, info: *plain }
      - { src: bin/package/completions/*, dst: completions, info: *plain }

nfpms:
  - formats: [deb]
    file_name_template: "bergfs_{{ .Version }}_{{ .Arch }}"
    maintainer: The bergfs maintainers <maintainers@bergfs.invalid>
    homepage: https://github.com/bergfs/bergfs
    description: |-
      Apache Iceberg tables as directories of plain Parquet
      bergfs mounts Iceberg tables as read-only directories of plain Parquet, with
      every delete and schema change applied. A program that can read Parquet files
      can then read any branch, tag or snapshot of a table.
    section: otherosfs
    priority: optional
    # It has fusermount3, and mount.fuse, which runs bergfs for the type fuse.bergfs.
    dependencies: [fuse3]
    recommends: [ca-certificates]
    mtime: "{{ .Env.DATE }}"
    contents:
      - { src: packaging/copyright, dst: /usr/share/doc/bergfs/copyright, file_info: &file { mode: 0644, mtime: "{{ .Env.DATE }}" } }
      - { src: README.md, dst: /usr/share/doc/bergfs/README.md, file_info: *file }
      - { src: CONTRIBUTING.md, dst: /usr/share/doc/bergfs/CONTRIBUTING.md, file_info: *file }
      - { src: CHANGELOG.md, dst: /usr/share/doc/bergfs/CHANGELOG.md, file_info: *file }
      - { src: docs/*.*, dst: /usr/share/doc/bergfs/docs/, file_info: *file }
      - { src: docs/reference/*, dst: /usr/share/doc/bergfs/docs/reference/, file_info: *file }
      - { src: bin/package/THIRD-PARTY-LICENSES, dst: /usr/share/doc/bergfs/THIRD-PARTY-LICENSES, file_info: *file }
      - { src: bin/package/man.gz/*, dst: /usr/share/man/man1/, file_info: *file }
      - { src: bin/package/completions/bergfs.bash, dst: /usr/share/bash-completion/completions/bergfs, file_info: *file }
      - { src: bin/package/completions/bergfs.zsh, dst: /usr/share/zsh/vendor-completions/_bergfs, file_info: *file }
      - { src: bin/package/completions/bergfs.fish, dst: /usr/share/fish/vendor_completions.d/bergfs.fish, file_info: *file }
      - { src: packaging/bergfs@.service, dst: /usr/lib/systemd/system/bergfs@.service, file_info: *file }
    deb:
      lintian_overrides:
        - statically-linked-binary
        - no-changelog # the history is in git

checksum:
  name_template: SHA256SUMS
