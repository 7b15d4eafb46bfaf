# SPDX-License-Identifier: Apache-2.0
"""Copies the licences of what the portable archive holds from a conda prefix's packages.

    gather_licenses.py FROM_PREFIX TO_PREFIX [PACKAGE...]
"""
import json
import shutil
import sys
from pathlib import Path

SHIPPED = """bzip2 cli11 elfutils fmt icu libarchive libgcc libiconv liblzma libsqlite libstdcxx
libxml2-16 libzlib lz4-c nlohmann_json openssl zstd"""


def gather(prefix: Path, destination: Path, names: list[str]) -> None:
    for record in (prefix / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if package["name"] not in names:
            continue
        folder = destination / "licenses" / package["name"]
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{package['name']} {package['version']}, build {package['build']} of conda-forge"
        (folder / "ORIGIN").write_text(f"{name}\nLicence: {package['license']}\n")
        if (texts := Path(package["extracted_package_dir"]) / "info/licenses").exists():
            shutil.copytree(texts, folder, dirs_exist_ok=True)


if __name__ == "__main__":
    gather(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or SHIPPED.split())
