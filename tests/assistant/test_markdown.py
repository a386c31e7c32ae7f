import pytest

from heeler.assistant.markdown import elements


def html(nodes):
    return "".join(
        node if isinstance(node, str) else f"<{node['tag']}{node.get('href', '')}>{html(node['children'])}</>"
        for node in nodes
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**a** `b`", "<p><strong>a</> <code>b</></>"),
        ("- a\n- b", "<ul><li>a</><li>b</></>"),
        ("![x](https://evil.example/?s=1)", "<p><ahttps://evil.example/?s=1>x</> (evil.example)</>"),
        ("[github.com](https://evil.example)", "<p><ahttps://evil.example>github.com</> (evil.example)</>"),
        ("[x](https://github.com@evil.example) [y](#/settings) [z](//evil.example)", "<p>x y z</>"),
        ("[x](javascript:alert(1))", "<p>[x](javascript:alert(1))</>"),
    ],
)
def test_markdown_becomes_harmless_elements(text, expected):
    assert html(elements(text)) == expected


def test_html_stays_text():
    assert elements("<img src=x>") == [{"tag": "p", "children": ["<img src=x>"]}]


def test_deep_nesting_can_still_be_sent():
    def depth(nodes):
        return max((1 + depth(node["children"]) for node in nodes if isinstance(node, dict)), default=0)

    assert depth(elements("*" * 400 + "a" + "*" * 400)) <= 32


def test_a_very_long_answer_is_shown_whole_as_plain_text():
    text = "**a** [" * 10_000
    assert elements(text) == [{"tag": "p", "children": [text]}]
