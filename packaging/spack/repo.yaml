# SPDX-License-Identifier: Apache-2.0
repo:
  namespace: quern
