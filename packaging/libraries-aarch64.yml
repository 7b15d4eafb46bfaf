# SPDX-License-Identifier: Apache-2.0
# What the portable archive for AArch64 links. make-archive adds elfutils.
channels: [conda-forge]
dependencies:
  - fmt
  - libarchive
  - libsqlite
  - libstdcxx>=15.2
  - liblzma-devel
  - zlib
  - zstd
