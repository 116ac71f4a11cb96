"""Each way of installing Troth runs the main job. `nox -s installs` builds the wheels and runs this."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = {
    file.parent.name: tomllib.loads(file.read_text()).get("tool", {}).get("troth", {}).get("extra")
    for file in sorted(ROOT.glob("packages/*/pyproject.toml"))
}
CONSTRAINTS = ("-c", ROOT / "constraints.txt")


def run(*command, cwd=None):
    clean = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYTHONPATH")}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(name):
    return next((ROOT / "dist").glob(f"{name.replace('-', '_')}-*.whl"))


@pytest.fixture
def clone(tmp_path):
    """A repository of the working tree's files, so that changes not yet committed are tested too."""
    clone = tmp_path / "clone"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm all"):
        run("git", *command.split(), cwd=clone)
    return clone


@pytest.fixture
def python(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    return tmp_path / "env" / "bin" / "python"


def runs_the_main_job(python, *extra_packages):
    troth, outside = python.parent / "troth", python.parent.parent
    run(troth, "remember", "I live in Boston.", "I moved to Denver.", cwd=outside)
    hits = json.loads(run(troth, "recall", "Where do I live?", "--json", cwd=outside))
    assert [(hit["memory"]["text"], "vector" in hit["why"]) for hit in hits] == [("I moved to Denver.", True)]
    # A distribution that came from an index has no direct_url.json.
    ours = {path.name.split("-")[0]: path for path in outside.glob("lib/*/site-packages/troth_*.dist-info")}
    wanted = [name for name, extra in PACKAGES.items() if not extra or name in extra_packages]
    assert ours.keys() == {f"troth_{name.replace('-', '_')}" for name in wanted}
    assert all((path / "direct_url.json").exists() for path in ours.values())


def test_pip_in_a_clone(python, clone):
    run(python, "-m", "pip", "install", "--no-compile", ".[lifecycle]", cwd=clone)
    shutil.rmtree(clone)
    runs_the_main_job(python, "lifecycle")


def test_pip_from_a_git_url(python, clone):
    run(python, "-m", "pip", "install", "--no-compile", f"troth[lifecycle] @ git+file://localhost{clone}")
    shutil.rmtree(clone)
    runs_the_main_job(python, "lifecycle")


def test_uv_from_a_git_url(python, clone):
    run("uv", "pip", "install", "-p", python, f"troth[lifecycle] @ git+{clone.as_uri()}", cwd=clone.parent)
    shutil.rmtree(clone)
    runs_the_main_job(python, "lifecycle")


def test_the_wheels(python, tmp_path):
    wheels = [wheel("troth"), *(wheel(f"troth-{name}") for name, extra in PACKAGES.items() if not extra)]
    run("uv", "pip", "install", "-p", python, *(shutil.copy(each, tmp_path) for each in wheels), cwd=tmp_path)
    runs_the_main_job(python)
    with zipfile.ZipFile(wheels[0]) as root:
        metadata = root.read(next(name for name in root.namelist() if name.endswith("METADATA"))).decode()
    assert ("troth-core==" in metadata, "file:" in metadata.partition("\n\n")[0]) == (True, False)


@pytest.mark.parametrize("name", [name for name in PACKAGES if name != "core"])
def test_a_wheel_works_with_core_alone(name, tmp_path):
    run("uv", "venv", "-p", sys.executable, tmp_path / "env", cwd=tmp_path)
    python = tmp_path / "env" / "bin" / "python"
    run(
        "uv",
        "pip",
        "install",
        "-p",
        python,
        *CONSTRAINTS,
        wheel("troth-core"),
        wheel(f"troth-{name}"),
        cwd=tmp_path,
    )
    code = (
        f"import troth, troth_{name.replace('-', '_')}; print(troth.open('store').remember('a note').outcome)"
    )
    assert run(python, "-c", code, cwd=tmp_path).strip() == "stored"


def test_the_example_plugin_passes_the_suites_with_core_alone(python, tmp_path):
    example = shutil.copytree(ROOT / "examples" / "troth-example-plugin", tmp_path / "example")
    run("uv", "pip", "install", "-p", python, wheel("troth-core"), example, "pytest", cwd=tmp_path)
    assert " passed" in run(python, "-m", "pytest", cwd=example)
