# SPDX-License-Identifier: Apache-2.0
"""A run as one file."""
import io
import json
import os
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness import (
    FIXTURES,
    QUERN,
    SAMPLED,
    STORED_RUN,
    TRACED_RUN,
    Report,
    execute,
    output_of,
    quern,
    record,
    succeed,
)
from mpi import jobs


def pack(run="run"):
    result = quern("pack", run)
    name = f"{Path(run).name}.tar.zst"
    assert result.returncode == 0 and f"Next: quern report {name}" in result.stderr, result.stderr
    return name


def said(*arguments, about):
    return output_of(*arguments, about).replace(str(about), "RUN")


def refusal(*arguments, **options):
    result = quern(*arguments, **options)
    assert (result.returncode, result.stdout) == (2, "") and result.stderr.count("\n") == 1
    return result.stderr


def test_every_command_reads_a_pack_as_it_reads_the_run():
    jobs.record("mpich", 1, "unequal", 3)
    Path("run").rename("one")
    jobs.record("mpich", 2, "unequal", 3, flags=["--trace"], form="inside")
    commands = [
        ["report", "--json"],
        ["report", "--json", "--rank=1", "--what-if=long=50"],
        ["export", "--format=chrome", "-o-"],
        ["scaling", "--json", "one"],
        ["diff", "--json", "one"],
    ]
    expected = [said(*command, about="./run") for command in commands]
    packed = pack()
    shutil.rmtree("run")
    assert [said(*command, about=packed) for command in commands] == expected
    assert json.loads(output_of("top", "--json", packed))["running"] == 0
    output_of("export", "-q", "--format=kp", packed)
    assert sorted(os.listdir()) == ["one", "run.dat", packed]
    assert not list(Path(os.environ["TMPDIR"]).glob("quern*"))


@pytest.mark.parametrize("fixture", ["format-1", "format-1-sampled", "format-1-traced"])
def test_tar_gets_the_same_files_back_and_its_own_archive_is_read(fixture):
    packed = pack(FIXTURES / fixture)
    execute("tar", "-xf", packed, check=True)
    execute("diff", "-r", FIXTURES / fixture, fixture, check=True)
    Path(fixture, "notes.txt").write_text("not of the run")
    execute("tar", "--zstd", "-cf", "any name", fixture, check=True)
    events = ["export", "--format=sqlite", "-q", "-o"]
    for number, run in enumerate((fixture, packed, "any name")):
        output_of(*events, number, run)
        assert Report(run)["tree"] == Report(fixture)["tree"]
    assert Path("0").stat().st_size == Path("1").stat().st_size == Path("2").stat().st_size


@pytest.mark.parametrize("form", ["ustar", "gnu", "pax"])
@pytest.mark.parametrize("folder", ["run", "größe " * 12 + "/run"])
def test_each_of_tars_formats_is_read(form, folder):
    shutil.copytree(STORED_RUN, folder)
    execute("tar", "--zstd", f"--format={form}", "-cf", "packed", folder, check=True)
    assert Report("packed")["tree"] == Report(folder)["tree"]


def events_of(run):
    return said("export", "--format=chrome", "-o-", about=run)


def test_a_pack_from_before_libarchive_opens_whole():
    assert events_of(FIXTURES / "format-1-traced.tar.zst") == events_of(TRACED_RUN)


def add_mac_files(run):
    """As macOS leaves them on a foreign disk, and as its zip adds them."""
    attributes = b"\0\5\26\7\0\2\0\0Mac OS X".ljust(163)
    names = [f"._{file.name}" for file in run.iterdir()]
    for folder in run, run / "__MACOSX":
        folder.mkdir(exist_ok=True)
        for name in names:
            (folder / name).write_bytes(attributes)


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        'tar -cf "$0"',
        'tar -czf "$0"',
        'tar --format=pax --sparse -czf "$0"',
        'tar --zstd -cf "$0"',
        'zip -qr "$0"',
        'exec > >(cat > "$0"); zip -qr -',  # to a pipe, so that sizes follow the data
        'python3 -m tarfile -c "$0"',
        'python3 -m zipfile -c "$0"',
    ],
)
def test_other_tools_archives_are_read_with_a_macs_files_in_them(command, inside):
    add_mac_files(run := Path(shutil.copytree(TRACED_RUN, "größe")))
    archive = Path("run.any").resolve()
    line = f"{command} {'.' if inside else run}"
    succeed("bash", "-c", line, archive, cwd=run if inside else ".", env={"LC_ALL": "C.UTF-8"})
    assert events_of(archive) == events_of(TRACED_RUN)


def test_a_macs_files_are_no_part_of_a_folder_or_of_its_pack():
    add_mac_files(run := Path(shutil.copytree(STORED_RUN, "run")))
    shutil.move(run / "__MACOSX", ".")
    assert Report().warnings == Report(STORED_RUN).warnings
    assert "._" not in succeed("tar", "-tf", pack()).stdout


@pytest.mark.parametrize("top", ["run", "-Crun ."])
def test_an_archive_holds_the_same_run_as_its_folder_whatever_else_is_there(top):
    shutil.copytree(STORED_RUN, "run")
    shutil.copytree(TRACED_RUN, "run/old")
    Path("run/app").symlink_to("/bin/true")
    succeed("tar", "-czf", "run.tgz", *top.split())
    assert Report("run.tgz")["tree"] == Report(STORED_RUN)["tree"]


def test_a_run_with_a_long_name_is_packed_under_it():
    run = shutil.copytree(STORED_RUN, "long" * 50)
    assert f"{run}/run.json" in succeed("tar", "-tf", pack(run)).stdout


def test_a_changed_zip_is_refused():
    with zipfile.ZipFile("run.zip", "w") as archive:
        archive.write(STORED_RUN / "run.json", "run.json")
    Path("run.zip").write_bytes(Path("run.zip").read_bytes().replace(b"command", b"commend"))
    assert "cannot read the pack run.zip: it is damaged" in refusal("report", "run.zip")


def test_compression_within_compression_is_not_expanded():
    succeed("zstd", pack(STORED_RUN), "-o", "twice")
    assert "holds no tar or zip archive" in refusal("report", "twice")


def test_an_export_replaces_its_own_archive_but_not_one_of_a_run():
    for _ in range(2):
        output_of("export", "-q", STORED_RUN, "-o", "run.cubex")
    archive = shutil.make_archive("run", "gztar", STORED_RUN)
    assert "already holds a packed run" in refusal("export", archive, "-f", "csv", "-o", archive)


def test_a_size_in_a_pax_record_overrules_the_header():
    """As for a trace of over 8 GiB."""
    with open("packed.tar", "wb") as archive:
        archive.write(tarfile.TarInfo.create_pax_global_header({"comment": "a=b c"}))
        for file in STORED_RUN.iterdir():
            member, content = tarfile.TarInfo(file.name), file.read_bytes()
            member.pax_headers = {"size": str(len(content))}
            archive.write(member.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % 512))
        archive.write(bytes(1024))
    execute("zstd", "packed.tar", check=True)
    assert Report("packed.tar.zst")["tree"] == Report(STORED_RUN)["tree"]


def test_a_pack_names_its_samples_where_the_program_is_not():
    shutil.copy(SAMPLED, "app")
    quern("run", "-q", "-o", "run", "--sample", "--", "./app", "split", "100", check=True)
    Path("run/symbols.qsym").unlink(missing_ok=True)
    packed = pack()
    expected = Report("run")["frames"]
    Path("app").unlink()
    assert Report(packed)["frames"] == expected and "split::run" in str(expected)


def test_a_killed_run_can_be_packed_through_a_pipe_and_packed_again():
    report = record("init; push r; for k; begin for last; raise 9", status=-9, stdout="")
    execute("sh", "-c", '"$0" pack -o - | cat > first', QUERN, check=True)
    assert "was killed" in quern("pack", "first", "-o", "second").stderr
    assert Report("second")["kernels"] == report["kernels"]


def archive_of(*members):
    """Each is a name, or a name and its header's other fields."""
    manifest = (STORED_RUN / "run.json").read_bytes()
    form = tarfile.PAX_FORMAT if "pax_headers" in str(members) else tarfile.GNU_FORMAT
    with tarfile.open("bad.tar", "w", format=form) as tar:
        for name, fields in ((each, {}) if isinstance(each, str) else each for each in members):
            member = tarfile.TarInfo(name)
            member.size = 0 if fields else len(manifest)
            for key, value in fields.items():
                setattr(member, key, value)
            tar.addfile(member, None if fields else io.BytesIO(manifest))
    execute("zstd", "--rm", "bad.tar", check=True)
    return "bad.tar.zst"


@pytest.mark.parametrize(
    "members, complaint",
    [
        (["../escaped.qprof"], "lies outside its folder"),
        (["run/../../run.json"], "lies outside its folder"),
        (["/run.json"], "lies outside its folder"),
        ([("run/a.qprof", {"pax_headers": {"path": "../a.qprof"}})], "lies outside its folder"),
        ([("run/a.qprof", {"pax_headers": {"size": "-1"}})], "it is damaged"),
        ([("run/a.qprof", {"pax_headers": {"note": "x" * 3_000_000}})], "it is damaged"),
        ([("run/run.json", {"type": tarfile.SYMTYPE, "linkname": ".."})], "not a plain file"),
        ([("run/a.qprof", {"type": tarfile.LNKTYPE, "linkname": "x"})], "not a plain file"),
        ([("run/a.qprof", {"type": tarfile.FIFOTYPE})], "not a plain file"),
        (["a/run.json", "./a/run.json"], "holds run.json twice"),
        (["a/run.json", "b/run.json"], 'several runs, such as "a/" and "b/"'),
        (["jobs/a/1.qprof", "jobs/a2/2.qprof"], "several runs"),
        ([("run/a.qprof", {"size": 1 << 60})], "Set TMPDIR to a folder with more room"),
        (["notes.txt"], "holds no quern run"),
    ],
)
def test_a_hostile_pack_is_refused_and_writes_nothing(members, complaint, tmp_path):
    bad = archive_of(*members)
    before = set(tmp_path.rglob("*"))
    assert complaint in refusal("report", bad)
    assert set(tmp_path.rglob("*")) == before


def test_a_pack_that_is_cut_or_changed_never_passes_for_whole():
    whole = Path(pack(STORED_RUN)).read_bytes()
    chance = random.Random(1)
    for at in [len(whole) - 1, *chance.sample(range(20, len(whole)), 8)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]):
            Path("damaged").write_bytes(damaged)
            if execute("zstd", "-t", "damaged").returncode == 0:
                continue  # another way to spell the same bytes
            assert "cannot read the pack damaged: it" in refusal("report", "damaged")


def test_a_pack_is_replaced_only_by_force():
    packed = pack(STORED_RUN)
    assert "--force" in refusal("pack", TRACED_RUN, "-o", packed)
    assert "already holds a packed run" in refusal("export", packed, "--format=csv", "-o", packed)
    assert not Report(packed)["processes"][0]["traced"]
    output_of("pack", "-q", "--force", TRACED_RUN, "-o", packed)
    assert Report(packed)["processes"][0]["traced"]


def test_a_link_in_a_run_is_not_packed():
    shutil.copytree(STORED_RUN, "run")
    Path("secret").write_text("key")
    Path("run/ranks.qslots").symlink_to("../secret")
    assert "ranks.qslots is a link" in refusal("pack", "run")
    assert sorted(os.listdir()) == ["run", "secret"]
