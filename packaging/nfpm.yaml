# package.sh fills in the words between @ signs, and runs nfpm in the tree that it has built.
name: crs
arch: "@ARCH@"
version: "@VERSION@"
section: science
maintainer: The CRS project
description: |
  Batch front end for physics data production
  CRS keeps jobs in MySQL, stages their inputs from tape, shares the farm
  among queues, and runs them on HTCondor.
suggests: [bash-completion]
deb:
  compression: "@DEB@"
rpm:
  compression: "gzip:@LEVEL@"
contents:
  - { src: bin/*, dst: /usr/bin/ }
  - { src: share/doc/crs, dst: /usr/share/doc/crs, type: tree }
  - { src: share/man/man1/*, dst: /usr/share/man/man1/ }
  - { src: share/systemd/user/*, dst: /usr/lib/systemd/user/ }
  - { src: share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
  - { src: share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }
