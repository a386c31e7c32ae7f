"""Groups of commands. One that has a `list` runs it when it is given no other."""

from typing import Any

import typer
from typer.core import TyperGroup


class _Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_alone = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        # Parsing is resilient while a shell completes the line.
        if is_alone and "list" in self.commands and not ctx.resilient_parsing:
            args = ["list", *args]
        return super().parse_args(ctx, args)


def group(parent: typer.Typer, name: str, help: str) -> typer.Typer:
    made = typer.Typer(cls=_Group, help=help, no_args_is_help=True)
    parent.add_typer(made, name=name)
    return made
