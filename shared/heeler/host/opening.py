"""Opens what a command works on: the home or a stack, and the operator's settings.

To add a command, put a function with `@app.command()` in the feature's `cli` module. It opens the app with
`opened`, calls the service, and prints with `cli/output.py`.
"""

from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from heeler.access.workspaces import workspace_named
from heeler.cli.files import read_named
from heeler.core.clock import SystemClock
from heeler.core.environment import read_environment
from heeler.core.errors import UsageError
from heeler.core.logs import start_logging
from heeler.core.settings import MAX_FILE_BYTES, Layer, read_layer
from heeler.forge.names import Sites
from heeler.host.app import App
from heeler.host.home import has_store, open_home
from heeler.store.settings import adopt_sections
from heeler.store.workspace import DEFAULT_WORKSPACE


@contextmanager
def opened(
    stack: str | None = None,
    within: str = DEFAULT_WORKSPACE,
    *,
    places: Container[str] | None = None,
    observer: Callable[[Any], None] | None = None,
) -> Iterator[App]:
    """The app's `workspace` is the one named."""
    start_logging()
    with ExitStack() as held:
        if stack is None:
            environment = read_environment()
            backends = held.enter_context(open_home(environment.home, SystemClock()))
            app = App(backends, environment, places=places, observer=observer)
        else:
            from heeler.host.aws.stack import open_stack  # loads boto3

            app = held.enter_context(open_stack(stack)).app(places=places, observer=observer)
        held.callback(app.close)
        app.workspace = workspace_named(app.workspace, within)
        yield app


@contextmanager
def opened_for_reading() -> Iterator[App]:
    """Open the home if it has a store. Otherwise use a temporary one, so that nothing is left behind."""
    start_logging()
    environment = read_environment()
    with ExitStack() as held:
        if not has_store(environment.home):
            folder = held.enter_context(TemporaryDirectory(prefix="heeler-"))
            environment = environment.model_copy(update={"home": Path(folder)})
        backends = held.enter_context(open_home(environment.home, SystemClock()))
        yield held.enter_context(closing(App(backends, environment)))


@contextmanager
def configured(
    stack: str | None, within: str, config: Path | None, sections: Container[str] | None = None
) -> Iterator[App]:
    """For work with a model. At home it first takes up those sections of the settings, or every feature's."""
    from heeler.host.settings import SECTIONS  # loads every feature

    if stack is not None and config is not None:
        raise UsageError("A stack has its own settings, so --config does not go with --stack.")
    with opened(stack, within) as app:
        if stack is None:
            adopt_sections(app.workspace, operator_settings(config), sections or SECTIONS)
        yield app


def forge_urls(stack: str | None, config: Path | None = None) -> Sites:
    """Return what `parse_repo` and `parse_pull` need to tell which forge a URL is on."""

    @cache
    def urls() -> dict[str, str]:
        with opened(stack) as app:
            if config:
                app.forge_directory.prefer(operator_settings(config))
            return app.forge_directory.sites()

    return urls


def flags(stack: str | None, within: str) -> str:
    """For a command that is suggested, so that it works on the same data."""
    workspace = "" if within == DEFAULT_WORKSPACE else f" --workspace {within}"
    return workspace if stack is None else f"{workspace} --stack {stack}"


def operator_settings(config: Path | None) -> Layer:
    """Checked. Only the default file may be missing."""
    path = config or read_environment().home / "heeler.toml"
    if config is None and not path.exists():
        return {}
    from heeler.host.settings import check_settings  # loads every feature

    layer = read_layer(read_named(path, MAX_FILE_BYTES), str(path))
    check_settings(layer, str(path))
    return layer
