# SPDX-License-Identifier: Apache-2.0
"""Being a package, this folder is found before benchmarks/mpi.py."""
