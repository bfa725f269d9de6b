import ast
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import nbwlabel as nbw

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"errors", "cache", "progress"},
    {"data", "datasets"},
    {"similarity"},
    {"labeling"},
    {"selection"},
    {"results"},
    {"session"},
    {"study", "baselines", "paper"},
    {"widget"},
    {"crossmodal"},
]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    height = {name: place for place, layer in enumerate(LAYERS) for name in layer}
    for path in (ROOT / "nbwlabel").rglob("*.py"):
        room = path.relative_to(ROOT / "nbwlabel").parts[0].removesuffix(".py")
        for module in imported_modules(path):
            if module.startswith("nbwlabel."):
                assert height[module.split(".")[1]] <= height[room], f"{path} imports {module}"


def test_public_names_are_documented_and_need_no_torch():
    program = "import sys, nbwlabel; from nbwlabel import *; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in nbw.__all__:
        assert getattr(nbw, name).__doc__, name
        assert f"`{name}" in reference


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True
    )
    files = (path for path in (ROOT / "nbwlabel").rglob("*.*") if "__pycache__" not in path.parts)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {path.relative_to(ROOT).as_posix() for path in files} <= set(wheel.namelist())


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize("page", ["reference", "adaptive", "memories", "trust"])
def test_the_examples_in_the_docs_run(page):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    names = {"nbw": nbw}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert len(names["data"]) == len(names["truth"])
