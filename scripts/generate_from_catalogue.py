"""Writes the files that come from the catalogue of steps. scripts/generate runs it."""

from __future__ import annotations

import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from volfilt import _engine
    from volfilt._engine import Listing, Parameter
else:
    # By itself, because the package may not import until this has run.
    _engine = sys.modules.get("volfilt._engine") or __import__("_engine")

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "scripts/generate writes this file from the catalogue in volumes/catalogue."
WIDTH = 100

Form, Use = _engine.Form, _engine.Use

TYPES = {
    Form.FLAG: "bool",
    Form.NUMBER: "float",
    Form.COUNT: "int",
    Form.NUMBERS: "ArrayLike",
    Form.COUNTS: "int | Sequence[int]",
    Form.LENGTHS: "ArrayLike",
    Form.INDICES: "ArrayLike",
    Form.TAPS: "Sequence[ArrayLike | None]",
    Form.LETTERS: "str | Sequence[str]",
    Form.KERNEL: "ArrayLike",
    Form.VOLUME: "float | str",
    Form.AXIS: "int",
    Form.WORD: "str",
    Form.BAND: "str",
    Form.LABELS: "int | Iterable[int]",
    Form.LABEL_CHANGES: "Mapping[int, int]",
}

# Where an array differs from a file.
PYTHON_NOTES = {
    Form.CHOICE: "",
    Form.BAND: "Several come in a dict, by their names",
    Form.INDICES: "One for each axis",
    Form.TAPS: "A list, or None, for each axis: `[None, [1, 2, 1], [1, 0, -1]]`",
    Form.LETTERS: "It needs the keyword `orientation`, which says how they run now",
    Form.KERNEL: "It has an axis for each of the volume's",
    Form.FIELD: "`field[i]` lies along axis i, has the volume's shape, and is float32 or float64",
    Form.OUTPUT: "Pass an array of real numbers to be filled, with the shape of the step's result",
    Form.GRID: "Only its shape counts, and the volume keeps its outer faces",
    Form.TRANSFORMS: (
        "A matrix as in `scipy.ndimage.affine_transform`, in the unit of `spacing` from the first "
        "voxel, or a field as for `warp`. A point passes through a list of them in order"
    ),
}


def class_name(step: Listing) -> str:
    return step.function.title().replace("_", "")


def python_parameters(step: Listing) -> list[Parameter]:
    return [each for each in step.parameters if each.use != Use.ONLY_WITH_FILES]


def default_of(parameter: Parameter) -> str:
    if parameter.form == Form.FLAG:
        return "False"
    if not parameter.default:
        return "None"
    if parameter.form in (Form.CHOICE, Form.LETTERS):
        return f'"{parameter.default}"'
    return f"({parameter.default})" if "," in parameter.default else parameter.default


def declaration(parameter: Parameter) -> str:
    kind = parameter.type_name or TYPES.get(parameter.form, "Any")
    if parameter.use == Use.REQUIRED:
        return f"{parameter.keyword}: {kind}"
    default = default_of(parameter)
    optional = " | None" if default == "None" and kind != "Any" else ""
    return f"{parameter.keyword}: {kind}{optional} = {default}"


def declarations(step: Listing, before_keywords: str) -> list[str]:
    parameters = python_parameters(step)
    by_name = [declaration(each) for each in parameters if each.use == Use.BY_NAME]
    positional = [declaration(each) for each in parameters if each.use != Use.BY_NAME]
    return positional + ([before_keywords, *by_name] if by_name else [])


def sentences(*parts: str) -> str:
    return " ".join(part.rstrip(".") + "." for part in parts if part)


def filled(text: str, first: int, later: int) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=" " * first, subsequent_indent=" " * later)


def docstring(step: Listing) -> str:
    lines = [f'    """{step.summary}.', ""]
    if step.details:
        lines += [filled(_engine.in_python(step.details), 4, 4), ""]
    lines.append("    Args:")
    for each in python_parameters(step):
        note = re.sub(r"(as|with) (\d\w+)", r'\1 "\2"', PYTHON_NOTES.get(each.form, each.note))
        help_ = sentences(_engine.in_python(each.help), note)
        lines.append(filled(f"{each.keyword}: {help_}", 8, 12))
    return "\n".join([*lines, '    """'])


def aliases(catalogue: Iterable[Listing]) -> dict[str, list[str]]:
    every = (each for step in catalogue for each in step.parameters)
    return {each.type_name: each.choices for each in every if each.type_name}


def steps_module(catalogue: list[Listing]) -> str:
    names = sorted(["Step", *aliases(catalogue), *map(class_name, catalogue)])
    names.sort(key=lambda name: not name.isupper())  # Ruff wants a name in capitals first.
    parts = [
        f'''"""The filters as values, which `volfilt.run` chains.

    run(ct, [Median(1), Gaussian(1.5), GradientMagnitude()], spacing=(2.5, 0.7, 0.7))

Each takes the parameters of the function of its name, which documents them.
"""

# {NOTICE}

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from ._step import Step

__all__ = {names}
'''
    ]
    parts += [f"{name}: TypeAlias = Literal{words}" for name, words in aliases(catalogue).items()]
    for step in catalogue:
        fields = "\n    ".join(declarations(step, "_: KW_ONLY"))
        parts.append(f'''
@dataclass(eq=False)
class {class_name(step)}(Step):
    """See `volfilt.{step.function}`."""

    {fields}

    _function = "{step.function}"
''')
    return "\n".join(parts)


def filters_module(catalogue: list[Listing]) -> str:
    parts = [
        f'''"""One function for each step."""

# {NOTICE}

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import steps as _steps
from ._options import Options
from ._run import run_steps
from ._signatures import array_to_array
from .steps import {", ".join(sorted(aliases(catalogue)))}

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = {sorted(step.function for step in catalogue)}
'''
    ]
    for step in catalogue:
        signature = ", ".join(declarations(step, "*"))
        arguments = ", ".join(
            f"{each.keyword}={each.keyword}" if each.use == Use.BY_NAME else each.keyword
            for each in python_parameters(step)
        )
        parts.append(f"""
{"" if step.has_parts else "@array_to_array"}
def {step.function}(array: Any, /, {signature}, **options: Unpack[Options]) -> Any:
{docstring(step)}
    step = _steps.{class_name(step)}({arguments})
    return run_steps(array, [step], options)
""")
    return "\n".join(parts)


def in_a_page(text: str) -> str:
    return re.sub(r"`[^`]+`", lambda name: f"`{_engine.in_a_command(name[0])}`", text)


def option_row(parameter: Parameter) -> str:
    names = "xyz" if parameter.form == Form.TAPS else [parameter.name]
    value = "|".join(parameter.choices) or parameter.placeholder
    option = ", ".join(f"`{f'--{name} {value}'.strip()}`" for name in names)
    default = "Required" if parameter.use == Use.REQUIRED else parameter.default
    meaning = sentences(in_a_page(parameter.help), "" if parameter.choices else parameter.note)
    return f"| {option.replace('|', chr(92) + '|')} | {default} | {meaning} |"


def reference_page(catalogue: list[Listing]) -> str:
    lines = [
        "# Steps and their options",
        "",
        f"<!-- {NOTICE} -->",
        "",
        "[Filters](filters.md) says what the steps compute. In [Python](python.md) each is a",
        "function, with `_` for `-` and arrays for files. In [C++](library.md#programs) it is a",
        "struct in `volfilt::steps`.",
        "",
        "| Step | What it does |",
        "|---|---|",
        *(f"| [`{step.name}`](#{step.name}) | {step.summary} |" for step in catalogue),
    ]
    for step in catalogue:
        python = ", ".join(
            re.sub(r":.*?( = |$)", "=", each).rstrip("=") for each in declarations(step, "*")
        )
        lines += ["", f"## {step.name}", ""]
        lines += [filled(sentences(step.summary, in_a_page(step.details)), 0, 0), ""]
        lines += ["| Option | Default | Meaning |", "|---|---|---|"]
        lines += [*map(option_row, step.parameters), ""]
        lines += [f"    volfilt {example}" for example in step.examples]
        lines += ["", f"In Python: `{step.function}(array, {python})`"]
    return "\n".join(lines) + "\n"


def formatted(source: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--line-length", str(WIDTH), "-"]
    return subprocess.run(
        command, input=source, text=True, stdout=subprocess.PIPE, check=True
    ).stdout


def files() -> dict[Path, str]:
    catalogue = _engine.catalogue()
    return {
        ROOT / "python/volfilt/steps.py": formatted(steps_module(catalogue)),
        ROOT / "python/volfilt/_filters.py": formatted(filters_module(catalogue)),
        ROOT / "docs/steps.md": reference_page(catalogue),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
