"""Opens what a command works on: the home or a stack, and the operator's settings."""

from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from heeler.app.application import App
from heeler.app.storage import open_home
from heeler.cli.files import read_named
from heeler.core.clock import SystemClock
from heeler.core.environment import read_environment
from heeler.core.logs import start_logging
from heeler.core.settings import MAX_FILE_BYTES, Layer, read_layer


@contextmanager
def opened(
    places: Container[str] | None = None,
    observer: Callable[[Any], None] | None = None,
    *,
    stack: str | None = None,
) -> Iterator[App]:
    start_logging()
    if stack is not None:
        from heeler.app.stack import open_stack  # loads boto3

        with open_stack(stack) as found, closing(found.app(places=places, observer=observer)) as app:
            yield app
        return
    environment = read_environment()
    with (
        open_home(environment.home, SystemClock()) as backends,
        closing(App(backends, environment, places=places, observer=observer)) as app,
    ):
        yield app


def operator_settings(config: Path | None) -> Layer:
    """Checked. Only the default file may be missing."""
    path = config or read_environment().home / "heeler.toml"
    if config is None and not path.exists():
        return {}
    from heeler.app.settings import check_settings  # loads every feature

    layer = read_layer(read_named(path, MAX_FILE_BYTES), str(path))
    check_settings(layer, str(path))
    return layer
