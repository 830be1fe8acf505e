"""add_notices.py WHEEL PREFIX gives an unpacked wheel the licences of all that it bundles.

PREFIX is the conda environment that it was built in. A library under a GPL is an error.
"""

import importlib.metadata
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

#: These are compiled in. GCC's runtime has an exception that frees a program from the GPL's terms.
COMPILED_IN = {"cli11", "eigen", "libstdcxx", "nlohmann_json", "opencl-headers"}
RUNTIME_EXCEPTION = "GPL-3.0-only WITH GCC-exception-3.1"
#: conda-forge states these licences loosely, or for a package's programs too.
LIBRARY_LICENCES = {"libtiff": "libtiff", "lz4-c": "BSD-2-Clause", "zstd": "BSD-3-Clause"}


def bundled_packages(wheel: Path, prefix: Path) -> list[dict[str, Any]]:
    packages = [json.loads(path.read_text()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    names = set(COMPILED_IN)
    for library in wheel.glob("*.libs/*"):
        # auditwheel puts a hash into each name.
        file = "lib/" + re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name).replace("gcc_hwy", "gcc_s")
        owners = {package["name"] for package in packages if file in package["files"]}
        if not owners:
            sys.exit(f"{library.name} is from outside {prefix}, so its licence is not known")
        names |= owners
    return [package for package in packages if package["name"] in names]


def main() -> None:
    wheel, prefix = map(Path, sys.argv[1:])
    (information,) = wheel.glob("*.dist-info")
    folder = information / "licenses"
    licences = {"Apache-2.0", "BSD-3-Clause"}
    lines = [
        "This wheel holds the following. The sources are at https://conda-forge.org/packages.",
        "",
    ]
    for package in bundled_packages(wheel, prefix):
        name = package["name"]
        licence = LIBRARY_LICENCES.get(name, package["license"])
        if "GPL" in licence and licence != RUNTIME_EXCEPTION:
            sys.exit(f"{name} is under {licence}, and must not be bundled")
        # GCC's packages install their notices, and the others keep them in the package cache.
        installed = [
            prefix / file for file in package["files"] if file.startswith("share/licenses/")
        ]
        source = (
            installed[0].parent if installed else Path(package["link"]["source"], "info/licenses")
        )
        # SQLite is in the public domain, and comes with no notice.
        if licence != "blessing":
            shutil.copytree(source, folder / name)
        licences.add(f"({licence})" if " OR " in licence else licence)
        lines.append(f"{name} {package['version']}: {licence}")

    (folder / "nanobind").mkdir()
    for file in importlib.metadata.files("nanobind") or []:
        if file.name == "LICENSE":
            shutil.copy(str(file.locate()), folder / "nanobind" / f"{file.parent.name}.txt")
    lines.append(f"nanobind {importlib.metadata.version('nanobind')}: BSD-3-Clause")
    lines.append("\nThis software is based in part on the work of the Independent JPEG Group.\n")
    (folder / "NOTICE").write_text("\n".join(lines))

    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    fields = f"License-Expression: {' AND '.join(sorted(licences))}\n"
    fields += "".join(f"License-File: {file}\n" for file in files)
    metadata = information / "METADATA"
    metadata.write_text(re.sub(r"(?m)(^License-.*\n)+", fields, metadata.read_text(), count=1))


if __name__ == "__main__":
    main()
