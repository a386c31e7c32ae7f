"""Jinja's sandbox, tightened, and its errors put in plain words. Only the confined child imports this."""

import signal
import traceback
from collections.abc import Callable, Generator, Iterator, Sized
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import Any, NoReturn, cast

import jinja2
from jinja2 import meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from heeler.core.errors import HeelerError, did_you_mean
from heeler.core.values import Json

_SECONDS = 1.0
_MAX_BITS = 10_000
_MAX_REPEATED = 1_000_000
_FILENAME = "<template>"
_DICT_METHODS = frozenset(name for name in dir(dict) if not name.startswith("_"))
_CALLED = "()"  # added to a dict method's name where it is called, to tell `pr.items()` from `pr.items`


class _Fault(Exception):
    """Says what is wrong and how to fix it. With no line of its own, the traceback gives it."""

    def __init__(self, message: str, lineno: int | None = None) -> None:
        super().__init__(message)
        self.lineno = lineno


class _Unknown(jinja2.UndefinedError):
    def __init__(self, name: object, owner: object, message: str) -> None:
        super().__init__(message)
        self.name = str(name)[:80]
        self.owner = owner


def render(job: Json, _ask: Callable[[Json], Json]) -> Json:
    """Return the template's text, or with `names_only` in the job, the names of the variables that it reads.

    Raises a HeelerError that reads "line: what. How to fix.".
    """
    try:
        template = _compile(job["source"])
        with _time_limit():
            if job.get("names_only"):
                return _variables_in(_ENVIRONMENT.parse(job["source"]))
            output = cast("Generator[str, None, None]", template.generate(job["variables"]))
            return _collect(output, job["max_chars"])
    except Exception as error:
        raise HeelerError(f"{_line(error)}: {_explain(error, job)}") from None


def _variables_in(tree: nodes.Template) -> list[str]:
    """Inside an `if`, Jinja would look for a filter or a test only when that branch is taken."""
    for node in (*tree.find_all(nodes.Filter), *tree.find_all(nodes.Test)):
        is_filter = isinstance(node, nodes.Filter)
        if node.name not in (_ENVIRONMENT.filters if is_filter else _ENVIRONMENT.tests):
            what = "filter" if is_filter else "test"
            raise _Fault(f'there is no {what} named "{node.name[:80]}". Correct its name.', node.lineno)
    return sorted(meta.find_undeclared_variables(tree))


class _Undefined(jinja2.StrictUndefined):
    """Fails in the places where a strict one would still pass for a value, and keeps its name."""

    __slots__ = ()
    __repr__ = __index__ = jinja2.StrictUndefined._fail_with_undefined_error

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self._undefined_hint is None:
            # Jinja calls this with its message to make the exception.
            self._undefined_exception = partial(_Unknown, self._undefined_name, self._undefined_obj)  # type: ignore[assignment]


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute.endswith(_CALLED):
            return super().getattr(obj, attribute.removesuffix(_CALLED))
        return self.getitem(obj, attribute) if isinstance(obj, dict) else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """A dict has only its keys, so that `pr.items` is never a method."""
        if not isinstance(obj, dict):
            return super().getitem(obj, argument)
        if argument in obj:
            return obj[argument]
        if str(argument).startswith("__"):
            self.unsafe_undefined(obj, argument)
        return self.undefined(obj=obj, name=argument)

    def unsafe_undefined(self, obj: Any, attribute: str) -> NoReturn:
        raise _Fault(f'"{attribute[:80]}" is internal to Python. Use only variables and filters.')

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if _is_huge(operator, left, right):
            raise _Fault(f'the result of "{operator}" is too large. Use smaller numbers.')
        return super().call_binop(context, operator, left, right)


def _is_huge(operator: str, left: object, right: object) -> bool:
    match operator, left, right:
        case "**", int(base), int(exponent):
            return (base.bit_length() - 1) * exponent > _MAX_BITS
        case "*", int(one), int(other):
            return one.bit_length() + other.bit_length() > _MAX_BITS
        case ("*", Sized() as repeated, int(times)) | ("*", int(times), Sized() as repeated):
            return len(repeated) * times > _MAX_REPEATED
    return False


@jinja2.pass_context  # this also keeps Jinja from working out constants while it compiles, with no timer on
def _printable(_context: Context, value: object) -> object:
    if isinstance(value, jinja2.Undefined):
        return value
    if callable(value):
        raise _Fault("this prints a function, not its result. Add () to call it.")
    if isinstance(value, Iterator):
        raise _Fault('this prints a sequence that is not worked out yet. Add "| join" or "| list".')
    return value


def _not_json(value: object) -> NoReturn:
    raise _Fault(f'{value!r:.80} has no JSON form. Give "tojson" only text, numbers, lists and dicts.')


def _environment() -> _Sandbox:
    environment = _Sandbox(
        trim_blocks=True, lstrip_blocks=True, undefined=_Undefined, finalize=_printable, optimized=False
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "default": _not_json}
    environment.filters["items"] = lambda mapping: mapping.items()  # Jinja's own lets an undefined one pass
    del environment.globals["lipsum"]
    return environment


_ENVIRONMENT = _environment()


@lru_cache(maxsize=32)
def _compile(source: str) -> jinja2.Template:
    tree = _ENVIRONMENT.parse(source)
    for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        raise _Fault("a template cannot load another. Paste the text in instead.", node.lineno)
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Getattr) and call.node.attr in _DICT_METHODS:
            call.node.attr += _CALLED
    return _ENVIRONMENT.from_string(tree)


@contextmanager
def _time_limit() -> Iterator[None]:
    def interrupt(*_: object) -> NoReturn:
        raise _Fault("the template takes too long. Make its loops shorter.")

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _collect(output: Generator[str, None, None], max_chars: int) -> str:
    pieces = []
    size = 0
    try:
        for piece in output:
            size += len(piece)
            if size > max_chars:
                raise _Fault(f"the output is over {max_chars:,} characters. Print less, or use truncate.")
            if piece:
                pieces.append(piece)
    except _Fault as fault:
        output.throw(fault)  # raises it again, from the line that the template has got to
    return "".join(pieces)


def _line(error: Exception) -> int:
    if isinstance(error, jinja2.TemplateSyntaxError | _Fault) and error.lineno:
        return error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == _FILENAME]
    return lines[-1] if lines else 1


def _explain(error: Exception, job: Json) -> str:
    match error:
        case _Fault():
            return str(error)
        case _Unknown():
            others = set(_known_names(error.owner, job)) - {error.name}
            hint = did_you_mean(error.name, get_close_matches(error.name, others))
            return f'"{error.name}" is not defined.{hint or " Give it a value or a default, or remove it."}'
        case jinja2.TemplateSyntaxError():
            return f"{_sentence(error.message)} Correct the template's syntax there."
        case SyntaxError():  # Jinja leaves repeated arguments and deep nesting for Python's compiler to find
            return f"{_sentence(error.msg)} Correct that, wherever it is in the template."
        case RecursionError():
            return "the template nests or calls itself too deeply. Flatten it, or end the recursion."
        case MemoryError():
            return "the template needs too much memory. Use smaller values."
    return f"{_sentence(error)} Check the values that this line works on."


def _known_names(owner: object, job: Json) -> list[str]:
    if isinstance(owner, dict):
        return [key for key in owner if isinstance(key, str)]
    if owner is not missing:
        return []
    names = _ENVIRONMENT.parse(job["source"]).find_all(nodes.Name)
    return [*job["variables"], *(name.name for name in names if name.ctx != "load")]


def _sentence(cause: object) -> str:
    return " ".join(str(cause)[:300].split()).rstrip(".") + "."
