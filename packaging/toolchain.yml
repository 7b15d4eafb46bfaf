# SPDX-License-Identifier: Apache-2.0
# What the portable archive is built with. The sysroot is that of RHEL 8.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - gcc_linux-64=13.3
  - gxx_linux-64=13.3
  - cli11
  - elfutils
  - fmt
  - libarchive=*=lgpl* # the other build links LZO, which is under the GPL
  - libsqlite
  - liblzma-devel
  - nlohmann_json
  - zlib
  - zstd
