"""Prints what pyproject.toml lists to build and run the package, and the extras that are named."""

import sys
from pathlib import Path

import tomli  # Python 3.10 has no tomllib.

settings = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
project = settings["project"]
print(*settings["build-system"]["requires"], *project["dependencies"], sep="\n")
for extra in sys.argv[1:]:
    print(*project["optional-dependencies"][extra], sep="\n")
