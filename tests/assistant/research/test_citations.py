"""What a model's text may point at."""

import pytest
from markdown_it import MarkdownIt

from heeler.assistant.research.citations import checked
from heeler.assistant.research.report import Findings, Report, Source

A, B = "https://a.example/x", "https://b.example/Dog_(breed)"


def check(text):
    return checked(text, {1: A, 2: B}, {A: 4, B: 5})


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Fact [1].", "Fact [4]."),
        ("Fact [1, 2][^1]", "Fact [4][5][4]"),
        ("Fact [9](or so)", "Fact [no source](or so)"),
        ("Fact [1-9]", "Fact [4][5][no source]"),
        (r"Fact [0] \[3\]", "Fact [no source] [no source]"),
        (f"See {A}.", "See [4]."),
        (f"See [the breed]({B}), <{A}> or [2]({A})", "See the breed [5], [4] or [4]"),
        (f"See {A}?secret=1 or www.made-up.example", "See [no source] or [no source]"),
        ("See [1](https://made-up.example)", "See [no source]"),
        ("![a dog](https://evil.example/?q=secret)", "a dog [no source]"),
        ("Fact [1]\n\n[1]: https://made-up.example", "Fact [4]"),
        ("Fact [1]\n\n## References\n\n[1] Smith, 2020\n2. Jones\n\nMore.", "Fact [4]\n\nMore."),
        ("Use `rows[7]` and `List<T>` if a < b", "Use `rows[7]` and `List<T>` if a < b"),
        ("```sh\ncurl http://localhost/[9]\n```", "```sh\ncurl http://localhost/[9]\n```"),
    ],
)
def test_only_fetched_pages_are_cited(written, kept):
    assert check(written) == kept


@pytest.mark.parametrize(
    "written",
    [
        '<img src="//evil.example/x">',
        "![a [b] c](//evil.example/x)",
        "![x][y]\n\n> [y]:\n> //evil.example",
        "\\`![x](https://evil.example)`",
        "`` ` `` ![x](https://evil.example) `",
        "[x]( //evil.example )",
        "<mailto:a@evil.example>",
    ],
)
def test_nothing_that_a_model_wrote_links_or_loads(written):
    html = MarkdownIt("commonmark").render(check(written))
    assert "<a " not in html
    assert "<img" not in html


def test_a_title_from_the_web_stays_text():
    source = Source(url=B, title="x](https://evil.example) <img src=x>\n# Big")
    text = Report("![q](//evil.example)", [Findings(query="q", sources=[source], notes="n", setback=None)])
    html = MarkdownIt("commonmark").render(text.markdown("Body [1]"))
    assert (html.count("<a "), html.count("<img"), html.count("<h1")) == (1, 0, 1)
    assert '<a href="https://b.example/Dog_%28breed%29">' in html


def test_a_page_that_two_researchers_read_is_one_source():
    a, b = Source(url=A, title="A"), Source(url=B, title="B")
    findings = [Findings(query="q", sources=pages, notes="[2]", setback=None) for pages in ([a, b], [b, a])]
    report = Report("Q", findings)
    assert (report.sources, report.notes) == ([a, b], "## q\n\n[2]\n\n## q\n\n[1]")


@pytest.mark.parametrize(
    "written",
    [
        "Read items[0] first.",
        "Use items[1] and grid[2][7], or sys.argv[1].",
        "Take f(x)[0], row['tags'][1], grid[i][2] and line.split(',')[1].",
        'Take (a + b)[0], "abc"[0], [a, b][0] or 数据[0].',
        r"Read items\[0\], rows\[2\] and grid[1, 2] first.",
        "## Sources\n\n**Cattle** emit the most, 2020 data show.",
        "~~~\nsizes = [1, 2, 3]\n~~~",
        "- Set it:\n  ```\n  sizes = [7]\n  ```",
        "## Sources\n\n- Wind, 2023 its best year\n- Sunlight\n- Tides",
        "It lies in [0, 1], and matches [0-9].",
        "## Sources\n\nMost of it comes from sunlight.",
        "## Sources\n\n- Sunlight\n- Oily fish",
        "## Sources\n\n- Coal gave 27% of energy (2021)\n- Gas gave 24% (2021)",
        "## Sources\n\n1. Coal, 2021\n2. Gas, 2022",
        "## Sources\n\n- Saunois et al. put wetlands at 30% in 2020.\n- Lee et al. (2019) put cattle at 25%.",
        "## Sources\n\n- Washington, D.C. drew 40% from gas in 2021 alone\n- Texas drew 20% from wind",
        "The first is items[0]. The second is items[1].",
    ],
)
def test_what_only_looks_like_a_citation_or_a_list_of_sources_stays(written):
    assert check(written) == written


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Take items[1] [1], or rows[2].", "Take items[1] [4], or rows[2]."),
        ("It herds[1][2] and runs[1]. See items[0].", "It herds[4][5] and runs[4]. See items[0]."),
        ("It herds[1, 2].", "It herds[4][5]."),
        (
            "From zero[1]. Take items[0], items[1] or items[7].",
            "From zero[4]. Take items[0], items[1] or items[7].",
        ),
        ("Use `data[0]` on the data[1].", "Use `data[0]` on the data[4]."),
        ("## Sources\n\n- Bogs emit most [1] (2019)", "## Sources\n\n- Bogs emit most [4] (2019)"),
        (f"## Sources\n\n- Coal gave 27% ({A})", "## Sources\n\n- Coal gave 27% ([4])"),
        (f"Fact [1]\n\n## Sources\n\n1. [A page]({A})\n2. {B}", "Fact [4]"),
        ("Fact [1]\n\n## References\n\n- Smith, J. (2020). Dogs.\n- Lee et al., 2019", "Fact [4]"),
        ("## Sources\n\n- Wind gave 9% [1] of it (2020).", "## Sources\n\n- Wind gave 9% [4] of it (2020)."),
        (f"Fact [1]\n\n## Sources\n\n- Page [1] {A}", "Fact [4]"),
        ("## Sources\n\n- Wind led in May, 2020 [1]", "## Sources\n\n- Wind led in May, 2020 [4]"),
    ],
)
def test_citations_beside_them_are_still_renumbered(written, kept):
    assert check(written) == kept
