"""The child process's entry point. Each job gets a Lua state of its own."""

from collections.abc import Callable

from heeler.core.errors import did_you_mean
from heeler.core.values import Json
from heeler.trees.errors import TreeError
from heeler.trees.lua.outline import OutlineReader
from heeler.trees.lua.sandbox import LuaFault, Sandbox


def serve(job: Json, ask: Callable[[Json], Json]) -> Json:
    sandbox = Sandbox()
    match job:
        case {"evaluate": expression}:
            sandbox.offer("bb", ask)
            return sandbox.take(sandbox.run(_returning(expression)))
        case {"check": expressions}:
            return [str(sandbox.syntax_error(_returning(expression)) or "") for expression in expressions]
        case _:
            return _outline(sandbox, job["load"], job["origin"], job["first_arguments"])


def _returning(expression: str) -> str:
    return f"return ({expression}\n)"


def _outline(sandbox: Sandbox, source: str, origin: str, first_arguments: dict[str, str]) -> Json:
    def objection_to(name: str) -> str | None:
        if name in first_arguments:
            return None
        return f'unknown node "{name}".{did_you_mean(name, [*first_arguments, "list", "null"])}'

    sandbox.offer("BT", objection_to)
    try:
        return OutlineReader(sandbox, first_arguments).read(sandbox.run(source))
    except LuaFault as fault:
        where = f"{origin}:{fault.line}" if fault.line else origin
        raise TreeError(f"{where}: {fault}") from None
