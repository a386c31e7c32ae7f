"""The keys that a prompt's file and a skill's may open with."""

from heeler.assistant.skills.files import Skill
from heeler.prompts.files import _Front
from tests.surface.schemas import takes

# The reader fills these in.
_NOT_KEYS = ("a prompt > messages > [] > line:", "a skill > instructions:")


def facts():
    for subject, model in (("a prompt", _Front), ("a skill", Skill)):
        yield from (
            fact for fact in takes(subject, model.model_json_schema()) if not fact.startswith(_NOT_KEYS)
        )
