# SPDX-License-Identifier: Apache-2.0
"""Spack's own repository lacks this library, with which quern exports to Perfetto and pprof."""

from spack.package import *


class Protozero(Package):
    """A small encoder and decoder of protocol buffers, in C++ headers."""

    homepage = "https://github.com/mapbox/protozero"
    url = "https://github.com/mapbox/protozero/archive/refs/tags/v1.8.2.tar.gz"

    license("BSD-2-Clause AND Apache-2.0")

    version("1.8.2", sha256="68d1df951b4d8397355c8fc9ffed40d9c06282a877fe847403feac6edcee3ef1")

    sanity_check_is_file = ["include/protozero/pbf_writer.hpp"]

    # Its CMake project installs the same, but needs a compiler for tools that it then leaves out.
    def install(self, spec, prefix):
        install_tree("include", prefix.include)
