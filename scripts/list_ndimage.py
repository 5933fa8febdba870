"""Writes the table in docs/ndimage.md that says whose code runs."""

import re
from pathlib import Path

from volfilt import ndimage
from volfilt.ndimage._dispatch import ON_KERNELS

PAGE = Path(__file__).parent.parent / "docs" / "ndimage.md"


def row(title: str, names: set[str]) -> str:
    return f"| {title} | {', '.join(f'`{name}`' for name in sorted(names))} |\n"


others = set(ndimage.__all__) - set(ON_KERNELS) - {"strict"}
rows = row("Ours", set(ON_KERNELS)) + row("SciPy's", others)
PAGE.write_text(re.sub(r"(?<=\| Functions \|\n\|---\|---\|\n)(\|.*\n)*", rows, PAGE.read_text()))
