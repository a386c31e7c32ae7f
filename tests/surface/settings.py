"""Settings files, environment variables, and the SAM template's parameters and outputs."""

import re
from importlib import import_module

from pydantic import TypeAdapter
from pydantic_settings import BaseSettings

from heeler.app.features import feature_classes
from heeler.app.stack import VARIABLES
from heeler.keepalive.project import CONFIG_PATH
from heeler.keepalive.settings import Settings, combine
from tests.functions.test_template import TEMPLATE
from tests.surface.schemas import default, need, takes
from tests.surface.source import modules

_VARIABLE = re.compile(r'"((?:HEELER|GH|GITHUB|GOOGLE)_[A-Z_]+|[A-Z]+_(?:API_KEY|BASE_URL))"')


def facts():
    yield from _files()
    yield from (f"variable {name}: is read" for name in _variables())
    yield from _template()


def _files():
    shared = {name: field.annotation for name, field in Settings.model_fields.items()}
    own = {name: model for feature in feature_classes() for name, model in feature.SETTINGS.items()}
    for name, model in (shared | own).items():
        yield from takes(f"[{name}]", TypeAdapter(model).json_schema())
    yield from (f"[{name}]: may be in a repository's {CONFIG_PATH}" for name in shared)
    for name, agent in combine(origin="the defaults").agents.items():
        yield f"[agents.{name}]: is built in, and mentions {agent.mention}"


def _variables():
    """Those named in the source or by a settings class, but for the template's wiring of the functions."""
    for module, text in modules().items():
        yield from set(_VARIABLE.findall(text)) - set(VARIABLES.values())
        if "(BaseSettings)" in text:
            import_module(module)
    for model in BaseSettings.__subclasses__():
        if model.__module__.startswith("heeler"):
            for name, field in model.model_fields.items():
                alias = field.validation_alias
                if alias:
                    yield from getattr(alias, "choices", [alias])
                elif not model.model_config["case_sensitive"]:  # or else it is only a keyword
                    yield f"{model.model_config['env_prefix']}{name}".upper()


def _template():
    yield "template.yaml: deploys"
    for name, parameter in TEMPLATE["Parameters"].items():
        subject = f"template.yaml > parameter {name}"
        yield need(subject, "Default" not in parameter)
        yield from takes(subject, {"type": parameter["Type"], "enum": parameter.get("AllowedValues", ())})
        if "Default" in parameter:
            yield default(subject, parameter["Default"])
    yield from (f"template.yaml > output {name}: exists" for name in TEMPLATE["Outputs"])
