# SPDX-License-Identifier: Apache-2.0
"""A real Slurm with two nodes, in namespaces that leave this machine's network alone."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, WITH_MPI_VARIABLES, environment, execute, succeed
from launch.processes import children_of, wait_until

NAMESPACES = ["--net", "--mount", "--uts", "--pid"]
MPI_VARIABLES = [
    "OMPI_MCA_btl=self,tcp",
    "OMPI_MCA_btl_tcp_if_include=lo",
    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_mpi_yield_when_idle=1",
    "PMIX_MCA_gds=hash",
    "UCX_TLS=self,posix",  # over TCP, this MPICH can hang in MPI_Finalize
]


class Cluster:
    def __init__(self, folder, first_process):
        self.folder = folder
        self.first_process = first_process

    def command(self, line):
        """A line of Bash on the login node. Snapshots are what a shared file system gets."""
        return [
            *["nsenter", f"--target={self.first_process}", *NAMESPACES, f"--wd={os.getcwd()}"],
            *WITH_MPI_VARIABLES,
            *MPI_VARIABLES,
            f"SLURM_CONF={self.folder}/slurm.conf",
            f"TMPDIR={self.folder}/local",
            f"PATH={BUILD}/bin:{BUILD}/tests/mpi:{os.environ['PATH']}",
            "QUERN_STORAGE=snapshot",
            *["bash", "-c", line],
        ]

    def run(self, line, seconds=40, **options):
        """Returns all that it printed."""
        options.setdefault("input", "")
        result = execute(*self.command(line), timeout=seconds, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    def submit(self, text, flags=""):
        """Returns the job's id. What it prints goes to the file "said"."""
        Path("job.sh").write_text(text if text.startswith("#!") else f"#!/bin/bash\n{text}\n")
        return self.run(f"sbatch --parsable --open-mode=append -o said {flags} job.sh").strip()

    def wait(self, seconds=40):
        """Until no job is left. Returns what the jobs printed."""
        self.run("while squeue -h | grep -q .; do sleep 0.1; done", seconds)
        return Path("said").read_text()

    def batch(self, text, flags=""):
        self.submit(text, flags)
        return self.wait()

    def left_on_nodes(self):
        return self.run("srun -Q -N2 sh -c 'ls $TMPDIR | grep ^quern || true'").split()


@pytest.fixture(scope="session")
def running_cluster(tmp_path_factory):
    if not shutil.which("slurmctld") or not shutil.which("slurmd"):
        pytest.skip("Slurm is not installed")
    private = ["unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc"]
    if execute(*private, "ip", "link", "add", "type", "veth").returncode != 0:
        pytest.skip("Slurm's namespaces cannot be made here")
    folder = tmp_path_factory.mktemp("slurm")
    start = Path(__file__).with_name("start-cluster")
    with subprocess.Popen(
        [*private, start], cwd=folder, stdin=subprocess.PIPE, env=environment()
    ) as holder:
        wait_until(lambda: (folder / "n2.log").exists())
        cluster = Cluster(folder, *children_of(holder.pid))
        idle = cluster.command("sinfo -h -o '%t %D'")
        wait_until(lambda: execute(*idle).stdout == "idle 2\n")
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    succeed(*running_cluster.command("scancel --user=root"))
