# SPDX-License-Identifier: Apache-2.0
# What the portable archive for AArch64 is built with, on the machine that builds it. The sysroot is
# that of RHEL 8.
channels: [conda-forge]
dependencies:
  - sysroot_linux-aarch64=2.28
  - gxx_impl_linux-aarch64=15.2
  - cli11
  - nlohmann_json
