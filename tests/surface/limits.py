"""The limits that docs/limits.md states, as the code has them. Each is a demand, so it may only be eased."""

from tests.docs.test_limits import SOURCES, figures_at


def facts():
    for row, sources in SOURCES.items():
        subject = row.replace(": ", ", ")
        yield f"{subject}: is stated"
        figures = [(source, figure) for source in sources for figure in figures_at(source)]
        for place, (source, figure) in enumerate(figures, 1):
            if figure is not None:
                bound = "at least" if source.endswith(("SHORTEST", ".ge")) else "at most"
                yield f"{subject}: {bound} {figure:.15g}, as figure {place}"
