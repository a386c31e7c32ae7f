"""The readers that are fuzzed, by name.

Each is a module with:

- `read(text)`, which calls the reader and nothing else;
- `check(text)`, which asserts what must hold of any text;
- `SEEDS`, which are sound inputs, and `WORDS`, of which inputs are made;
- `LONGEST`, the most characters that the reader is ever given.
"""

from tests.fuzz import body_settings, checklist, log_excerpts, lua, markers

READERS = {
    "checklist": checklist,
    "body-settings": body_settings,
    "markers": markers,
    "log-excerpts": log_excerpts,
    "lua": lua,
}
