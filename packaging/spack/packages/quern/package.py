# SPDX-License-Identifier: Apache-2.0
"""Builds what is committed on the main branch of the checkout that holds this file.

Spack may run on a Python as old as 3.6.
"""

from pathlib import Path

from spack.package import *


class Quern(CMakePackage):
    """Shows where a Kokkos program's time and memory go, what to change, and whether a commit made
    it slower. One installation profiles programs of every compiler, Kokkos and MPI."""

    git = Path(__file__).resolve().parents[4].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("cuda", default=False, description="Time kernels on NVIDIA GPUs without fences")
    variant(
        "rocm", default=False, description="Bring rocprofiler-sdk, to time AMD GPUs without fences"
    )
    variant("apps", default=False, description="Build quern-sedov and quern-fft-bench")
    variant("mpi", default=False, when="+apps", description="Build quern-sedov with MPI")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.10:", type="build")
    depends_on("protozero@1.7:", type="build")
    depends_on("fmt@9:")
    depends_on("elfutils@0.176:")
    depends_on("libarchive@3.4.1: compression=zlib,zstd")
    depends_on("zstd@1.4:")
    depends_on("cuda@12:", when="+cuda")
    for part in "rocprofiler-sdk@6.2:", "hip@6.2:", "hsa-rocr-dev@6.2:":
        depends_on(part, when="+rocm")
    depends_on("otf2@3:")
    depends_on("sqlite@3.29:")
    depends_on("kokkos@3.4: ~cuda ~rocm ~sycl", when="+apps")
    depends_on("benchmark@1.7:", when="+apps")
    depends_on("fftw@3: precision=float,double", when="+apps")
    depends_on("fftw +openmp", when="+apps ^kokkos +openmp")
    depends_on("mpi", when="+mpi")

    sanity_check_is_file = [
        "bin/quern",
        "lib/quern/libquern.so",
        "lib/quern/libquern-hip.so",
        "include/quern/annotate.h",
    ]

    def cmake_args(self):
        arguments = [
            self.define("CMAKE_INSTALL_LIBDIR", "lib"),
            self.define_from_variant("QUERN_WITH_CUDA", "cuda"),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_RocprofilerSdk", self.spec.satisfies("~rocm")),
            self.define_from_variant("QUERN_BUILD_APPS", "apps"),
            self.define("QUERN_SEDOV_MPI", self.spec.satisfies("+mpi")),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("CUDAToolkit_ROOT", self.spec["cuda"].prefix))
        return arguments

    def setup_run_environment(self, env):
        if self.spec.satisfies("+rocm"):  # its prefix is not that of HIP, where quern looks first
            env.append_path("LD_LIBRARY_PATH", self.spec["rocprofiler-sdk"].prefix.lib)

    def test_profile(self):
        """Check the installation, and profile the solver if it was built"""
        quern = Executable(self.prefix.bin.quern)
        quern("doctor")
        solver = which("quern-sedov", path=self.prefix.bin)
        if solver:
            quern("run", "--force", "-o", "sedov", "--", solver.path, "-s", "5", "-i", "5")
            assert '"complete": true' in quern("report", "--json", "sedov", output=str)
