# SPDX-License-Identifier: Apache-2.0
printWidth: 100
objectWrap: collapse
