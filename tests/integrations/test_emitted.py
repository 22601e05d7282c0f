"""The `integrations/` folder of a generated package."""

import pytest

from tests.support import contract, run_python
from toolgen.integrations import NEEDS
from toolgen.runtime.core.libraries import RUNTIME_NEEDS
from toolgen.settings import INTEGRATION_NAMES


def build_with(project, *names):
    settings = f"[tool.toolgen]\nintegrations = {list(names)}\n"
    (project.root / "pyproject.toml").write_text(settings)
    project.build(contract())
    return {path.stem for path in project.out.glob("integrations/[a-z]*.py")}


def import_without(hidden, module, folder):
    code = f"import sys; sys.modules[{hidden!r}] = None\n"
    return run_python("-c", f"{code}import generated.integrations.{module}", cwd=folder)


def test_only_what_the_settings_name_is_emitted(project):
    assert build_with(project, "mcp", "langchain") == {"mcp", "serve", "langchain"}
    assert build_with(project, "fastmcp") == {"fastmcp"}
    assert build_with(project) == set()


@pytest.mark.parametrize("name", INTEGRATION_NAMES)
def test_a_missing_package_is_named(app, name):
    ((needed, requirement),) = NEEDS[name].items()
    failed = import_without(needed, name.replace("-", "_"), app)
    assert failed.stderr.endswith(f'not installed. Run: pip install "{requirement}"\n')


def test_the_requirements_cover_the_named_integrations(project):
    build_with(project, "langchain")
    listed = (project.out / "requirements.txt").read_text().splitlines()
    assert {*listed[1:]} == {*RUNTIME_NEEDS.values(), *NEEDS["langchain"].values()}


@pytest.mark.full
@pytest.mark.parametrize("name", INTEGRATION_NAMES)
def test_each_stands_alone_without_toolgen(project, name):
    build_with(project, name)
    imported = import_without("toolgen", name.replace("-", "_"), project.root)
    assert imported.returncode == 0, imported.stderr


@pytest.mark.full
@pytest.mark.parametrize("checker", ["mypy --strict", "ruff check", "black --check"])
def test_the_package_passes_its_checkers(app, checker):
    checked = run_python("-m", *checker.split(), "generated", cwd=app)
    assert checked.returncode == 0, checked.stdout + checked.stderr
