"""The host's explicit lists leave nothing out. Only these tests walk the package to find what there is."""

import pkgutil
import re
from importlib import import_module

import pytest
import typer
from pydantic import BaseModel
from typer.main import get_group

import heeler
from heeler.api.files import FOLDER
from heeler.api.router import Router
from heeler.api.routes.screens import PANELS, SCREENS
from heeler.engine.plugin import Plugin
from heeler.host.commands import COMMANDS
from heeler.host.record_kinds import RECORDS, record_kinds
from heeler.host.routes import ROUTES
from heeler.store.records import Record
from tests.support.world import World

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def modules():
    return [import_module(module.name) for module in pkgutil.walk_packages(heeler.__path__, "heeler.")]


def defined_in(modules, base):
    classes = (value for module in modules for value in vars(module).values() if isinstance(value, type))
    return {kind for kind in classes if base in kind.__mro__[1:]}


def test_every_kind_of_record_is_listed_once(modules):
    assert {kind for kind in defined_in(modules, Record) if "KIND" in vars(kind)} == set(RECORDS)
    assert len(record_kinds()) == len(RECORDS)


def test_no_field_counts_unicode_letters_in_its_pattern(modules):
    r"""Pydantic compiles each repeat of `\w` apart, so `\w{1,200}` takes 14 MB. `max_length` takes none."""
    schemas = [model.__pydantic_core_schema__ for model in defined_in(modules, BaseModel)]
    patterns = {found for schema in schemas for found in re.findall(r"'pattern': '(.*?)'", str(dict(schema)))}
    assert any(r"\w" in pattern for pattern in patterns)
    assert [pattern for pattern in patterns if re.search(r"\\[wWp].*\{\d", pattern)] == []


def test_every_router_is_mounted(modules):
    routers = {value for module in modules for value in vars(module).values() if isinstance(value, Router)}
    assert routers == ROUTES.services.keys()


def test_every_command_is_in_the_table(modules):
    declared = {
        (name, module.__name__.removeprefix("heeler."))
        for module in modules
        if isinstance(vars(module).get("app"), typer.Typer) and module.__name__ != "heeler.host.commands"
        for name in get_group(module.app).commands
    }
    assert declared == {(name, module) for name, command in COMMANDS.items() for module in command.modules}


def test_every_plugin_is_installed(modules, tmp_path):
    with World(tmp_path) as world:
        installed = {type(plugin) for plugin in world.app.engine.plugins}
    assert defined_in(modules, Plugin) == installed


@pytest.mark.parametrize(("folder", "listed"), [("screens", SCREENS), ("panels", PANELS)])
def test_every_script_and_stylesheet_of_the_app_is_listed(folder, listed):
    files = [*(FOLDER / folder).glob("*.js"), *(FOLDER / folder).glob("styles/*.css")]
    paths = {path for module in listed for path in (module.script, module.stylesheet) if path}
    assert {f"/{file.relative_to(FOLDER)}" for file in files} == paths
