"""Builds Heeler, and installs it where nothing of the checkout can be seen."""

import shutil

import pytest

from tests.install.places import ROOT, TOOLS, project_files, run

_OFFLINE = ["--offline", "--no-index", "--find-links", TOOLS / "wheels"]


@pytest.fixture(scope="session")
def uv(tmp_path_factory):
    """With no settings of this machine's, and only the wheels that `make test-install` fetched."""
    home = tmp_path_factory.mktemp("uv")
    return lambda *args: run([TOOLS / "bin/uv", "--no-config", *args, *_OFFLINE], home)


@pytest.fixture(scope="session")
def dist(uv, tmp_path_factory):
    """Holds the sdist, and the wheel that was built from it."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", ROOT, "--python", TOOLS / "bin/python", "--out-dir", folder)
    return folder


@pytest.fixture(scope="session")
def wheel(dist):
    [built] = dist.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for args in (["init"], ["add", "."], ["commit", "--message", "All"]):
        run([*git, *args], folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="session", params=["wheel", "git_url"])
def venv(request, uv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    uv("venv", "--python", TOOLS / "bin/python", folder)
    uv("pip", "install", "--python", folder / "bin/python", request.getfixturevalue(request.param))
    yield folder
    shutil.rmtree(folder)
