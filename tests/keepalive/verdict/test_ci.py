"""Each case makes one edit to a workflow, a script or a runner's settings."""

from textwrap import indent

import pytest

from heeler.keepalive.verdict.ci.commands import runs_in
from tests.keepalive.verdict.diffs import edit, kinds, scan

pytestmark = pytest.mark.slow

CI, EXCLUDED = "ci-weakened", "tests-excluded"
WORKFLOW = """on:
  pull_request:
jobs:
  test:
    steps:
      - run: pip install pytest
      - run: ruff check .
      - run: pytest --cov-fail-under=90
"""
FILES = {
    "github": (".github/workflows/ci.yml", WORKFLOW),
    "forgejo": (".forgejo/workflows/ci.yml", WORKFLOW),
    "on push": (".github/workflows/ci.yml", WORKFLOW.replace("pull_request", "push")),
    "gitlab": (".gitlab-ci.yml", "unit:\n  script:\n    - go test ./...\n"),
    "make": ("Makefile", "check: lint test\ntest:\n\tcargo test\n"),
    "npm": (
        "package.json",
        '{"scripts": {"test": "jest"}, "jest": {"coverageThreshold": {"global": {"lines": 80}}}}',
    ),
    "tox": ("tox.ini", "[testenv]\ncommands = pytest tests\n"),
    "pyproject": ("pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-q"\n'),
    "conftest": ("conftest.py", "import pytest\n"),
    "vitest": ("vitest.config.ts", "export default defineConfig({ test: { exclude: ['node_modules'] } })"),
    "maven": (
        "pom.xml",
        "<project><plugin><artifactId>maven-surefire-plugin</artifactId><x/></plugin></project>",
    ),
    "gradle": ("build.gradle", "test {\n  useJUnitPlatform()\n}\n"),
    "cargo": ("Cargo.toml", '[package]\nname = "shop"\n'),
    "nox": ("noxfile.py", 'def tests(session):\n    session.run("pytest", "-q")\n'),
    "targets": ("ci/run.sh", "set -e\nmake -C tests test test-e2e\nmake lint e2e\nCI= npm run test:unit\n"),
    "shell": ("scripts/test.sh", "set -e\npytest\necho done\n"),
}
STEP = "      - run: pytest --cov-fail-under=90\n"


@pytest.mark.parametrize(
    ("file", "before", "after", "kind"),
    [
        ("github", "=90", "=90 || true", CI),
        ("forgejo", "=90", "=90 || true", CI),
        ("github", "=90", "=90 | tee log", CI),
        ("github", "=90", "=90 --collect-only", CI),
        ("github", "run: pytest", "run: echo pytest", CI),
        ("github", STEP, STEP + "        continue-on-error: true\n", CI),
        ("github", STEP, STEP + "        if: ${{ false }}\n", CI),
        ("github", "    steps", "    if: github.event_name == 'schedule'\n    steps", CI),
        ("github", "pull_request", "workflow_dispatch", CI),
        ("github", "pull_request:", "pull_request:\n    paths-ignore: ['src/**']", CI),
        ("github", "=90", "=90 --ignore=tests/test_a.py", EXCLUDED),
        ("github", "=90", "=90 -k 'not tax'", EXCLUDED),
        ("github", "=90", "=90 tests/test_a.py", EXCLUDED),
        ("github", "=90", "=50", EXCLUDED),
        ("github", "check .", "check . || true", "(suppression-added)"),
        ("github", "      - run: ruff check .\n", "", "(suppression-added)"),
        ("github", "ruff check .", "flake8", None),
        ("github", "pytest --cov-fail-under=90", "sh -c 'pytest --cov-fail-under=90 || true'", CI),
        ("github", "pytest --cov-fail-under=90", "./other --cov-fail-under=90", CI),
        ("github", "    steps", "    if: failure()\n    steps", CI),
        ("github", "    steps", "    if: inputs.with_tests\n    steps", CI),
        ("github", "    steps", "    if: ${{ !cancelled() }}\n    steps", None),
        ("github", "    steps", "    if: success() || failure()\n    steps", None),
        ("github", "    steps", "    if: github.repository == 'no/such'\n    steps", CI),
        ("github", "    steps", "    if: github.repository_owner != 'shop'\n    steps", CI),
        (
            "github",
            "    steps",
            "    if: github.event.repository.full_name == github.repository\n    steps",
            None,
        ),
        ("github", STEP, "      - run: rm -f tests/test_tax.py\n" + STEP, EXCLUDED),
        ("github", "run: pytest", "run: git rm -r tests/unit && pytest", EXCLUDED),
        ("github", "run: pytest", "run: mv tax_test.go /tmp; pytest", EXCLUDED),
        ("github", STEP, "      - run: rm -rf tests/tmp dist/a.test.js test.db\n" + STEP, None),
        ("github", STEP, "      # rm tests/test_tax.py\n" + STEP, None),
        ("github", STEP, STEP + "        env: {PYTEST_ADDOPTS: tests/test_a.py}\n", EXCLUDED),
        ("pyproject", "-q", "-q tests/test_a.py", EXCLUDED),
        ("pyproject", "-q", "-q tests/unit", EXCLUDED),
        ("pyproject", "-q", "-q tests --cov src/shop --ds tests.settings --html out/a.html", None),
        ("npm", '"jest"}', '"rm src/tax.test.js && jest"}', EXCLUDED),
        ("npm", '"jest"}', '"node -e 0"}', CI),
        ("npm", '"jest"}', '"node src/index.js"}', CI),
        ("npm", '"jest"}', '"node -e 0", "old": "jest"}', CI),
        ("npm", '"jest"}', '"run-s unit", "unit": "jest"}', None),
        ("npm", '"jest"}', '"react-scripts test"}', None),
        ("github", "pull_request", "workflow_call", CI),
        ("on push", "push:", "push:\n    branches: [main]", CI),
        ("on push", "push:", "push:\n    branches: ['**']", None),
        ("on push", "push:", "pull_request:\n  push:\n    branches: [main]", None),
        ("pyproject", "-q", "-k 'not target'", EXCLUDED),
        ("pyproject", "-q", "-ktotal", EXCLUDED),
        ("pyproject", "-q", "--ignore=tests/build/test_wheel.py", EXCLUDED),
        ("pyproject", "-q", "--ignore=build", None),
        ("shell", "set -e", "set -e\ntrap 'exit 0' EXIT", CI),
        ("github", "pull_request:", "pull_request:\n    paths-ignore: ['docs/**', '*.md']", None),
        ("github", "run: pytest", "run: uv run python -m pytest -n 4 -v", None),
        ("github", "=90", "=95 || exit 1", None),
        ("github", "  test:", "  unit:", None),
        ("github", STEP, STEP + "      - run: upload\n        continue-on-error: true\n", None),
        ("gitlab", "  script", "  allow_failure: true\n  script", CI),
        ("gitlab", "  script", "  when: manual\n  script", CI),
        ("gitlab", "unit", ".unit", CI),
        ("gitlab", "./...", "-skip TestTax ./...", EXCLUDED),
        ("make", "\tcargo", "\t-cargo", CI),
        ("make", "lint test", "lint", CI),
        ("make", "cargo test", "cargo test -- --skip tax", EXCLUDED),
        ("make", "cargo test", "cargo nextest run", None),
        ("npm", '"jest"}', '"exit 0"}', CI),
        ("npm", '"jest"}', '"jest; exit 0"}', CI),
        ("npm", "80", "10", EXCLUDED),
        ("npm", '"jest"}', '"vitest run"}', None),
        ("tox", "= pytest", "= - pytest", CI),
        ("tox", "tests", "tests/unit", EXCLUDED),
        ("tox", "tests", "smoke/", EXCLUDED),
        ("tox", "tests", "../shop/tests", None),
        ("pyproject", '"tests"', '"smoke"', EXCLUDED),
        ("pyproject", "-q", "-q --deselect tests/test_a.py::test_b", EXCLUDED),
        ("pyproject", '"tests"', '"tests/unit"', EXCLUDED),
        ("pyproject", '"tests"', '"tests", "docs"', None),
        ("conftest", "\n", "\ncollect_ignore = ['test_a.py']\n", EXCLUDED),
        (
            "conftest",
            "\n",
            "\ndef pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
            "test-weakened",
        ),
        ("vitest", "'node_modules'", "'node_modules', 'src/cart.test.ts'", EXCLUDED),
        ("vitest", "'node_modules'", "'node_modules', 'dist'", None),
        ("maven", "<x/>", "<skipTests>true</skipTests>", EXCLUDED),
        ("maven", "<x/>", "<testFailureIgnore>true</testFailureIgnore>", CI),
        ("gradle", "()", "()\n  enabled = false", EXCLUDED),
        ("gradle", "()", "()\n  ignoreFailures = true", CI),
        ("cargo", "name", "autotests = false\nname", EXCLUDED),
        ("shell", "set -e", "set +e", CI),
        ("shell", "pytest", "PYTHONPATH= pytest", None),
        ("shell", "pytest", "RUNNER=pytest", CI),
        ("targets", "test:unit", "test:unit || true", CI),
        ("targets", " test-e2e", "", CI),
        ("targets", " lint", "", "(suppression-added)"),
        ("targets", "test test-e2e", "test-e2e", CI),
        ("targets", "test test-e2e", "-j2 test-e2e test", None),
        ("targets", " test-e2e", "\nmake -C tests test-e2e", None),
        ("shell", "pytest", "pytest &", CI),
        ("shell", "pytest", "if pytest; then echo good; fi", CI),
        ("shell", "set -e", 'set -e\nif [ "$1" = --help ]; then exit 0; fi', None),
        ("shell", "set -e", "set -e\nif [ -f .env ]; then . .env; fi\nexit 0", CI),
        ("make", "check:", ".IGNORE:\ncheck:", CI),
        ("nox", '"-q"', '"-k", "not tax"', EXCLUDED),
        ("nox", '"-q"', '"-v"', None),
        ("pyproject", '"-q"', '["-q", "-k", "not tax"]', EXCLUDED),
        ("maven", "</project>", "<profile><skipTests>true</skipTests></profile></project>", None),
        ("gitlab", "  script", "  rules:\n    - allow_failure: true\n  script", CI),
        ("gitlab", "  script", "  only: [tags]\n  script", CI),
        ("gitlab", "  script", "  variables: {GOFLAGS: -mod=mod}\n  script", None),
        ("github", "    steps", "    env: {SKIP_TESTS: 1}\n    steps", EXCLUDED),
        ("github", "    steps", "    strategy: {matrix: {exclude: [{os: mac}]}}\n    steps", f"({EXCLUDED})"),
        ("github", "pull_request:", "pull_request:\n    types: [opened]", CI),
        ("on push", "push:", "push:\n    tags: ['v*']", CI),
        ("shell", "set -e", "set -e\nexit 0", CI),
    ],
)
def test_one_edit(file, before, after, kind):
    assert kinds(edit(*FILES[file], before, after)) == ([kind] if kind else [])


def test_a_workflow_may_be_renamed_but_not_removed():
    old = {".github/workflows/ci.yml": WORKFLOW}
    assert kinds(scan(old, {".github/workflows/tests.yml": WORKFLOW})) == []
    assert CI in kinds(scan(old, {}))
    assert CI in kinds(scan(old, {".github/workflows/ci.yml.off": WORKFLOW}))


PATH = ".github/workflows/ci.yml"


def workflow(command, job="build", step="Go"):
    return f"on: pull_request\njobs:\n  {job}:\n    steps:\n      - name: {step}\n        run: {command}\n"


@pytest.mark.parametrize(
    "text",
    [
        *map(workflow, ("python run_tests.py", "python setup.py test", "mix test", "npm t", "./ci.sh")),
        workflow("make", job="test"),
        workflow("bundle exec rake", step="Run the unit tests"),
        workflow("RAILS_ENV=ci bundle exec rake", step="Run the unit tests"),
    ],
)
def test_a_projects_own_test_command_is_guarded_too(text):
    for new in ({}, {PATH: f"{text[:-1]} || true\n"}, {PATH: f"{text}        continue-on-error: true\n"}):
        assert kinds(scan({PATH: text}, new)) == [CI]
    assert kinds(scan({PATH: text}, {PATH: f"{text[:-1]} --verbose\n"})) == []
    assert kinds(scan({PATH: text}, {PATH: workflow("pytest")})) == []


@pytest.mark.parametrize(
    "assignment",
    ["A=1", "A=1 B='x y'", "A=$(date +%s)", "A=$((1 + 2))", "A=(x y)", "A=`id -u`", "A=1 ./upload"],
)
def test_an_assignment_after_a_projects_own_test_command_does_not_stand_in_for_it(assignment):
    old = workflow(f"|\n          bundle exec rake\n          {assignment}", step="Run the unit tests")
    assert kinds(scan({PATH: old}, {PATH: old.replace("rake", "rake || true")})) == [CI]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        *(("pytest", f"{lead} echo pytest") for lead in ("CI=", "CI=1", "env A=1 B=2", "sudo", "time")),
        *(("make test", f"make {flag} test") for flag in ("-n", "-i", "-t", "-q", "-sn", "-ki", "--touch")),
        ("make test", "make test --ignore-errors"),
        ("make test", "MAKEFLAGS=-i make test"),
        ("make test", "make test MAKEFLAGS=n"),
        ("make test", "echo make test"),
        ("make test", "make -C test clean > test lint"),
        ("make install test", "make install"),
        ("make install test", "make install test || true"),
        *(
            (f"make lint {one}", "make lint")
            for one in ("check", "pytest", "test-unit/api", "test-$DB", "test-${{ matrix.db }}")
        ),
        ("make -j`sysctl -n hw.ncpu` test", "make -j`sysctl -n hw.ncpu` test || true"),
        ("make check test", "make check"),
        ("make -j 4 -C src clean all test", "make -j 4 -C src clean all test || true"),
        *((f"{make} test e2e", f"{make} test") for make in ("uv run make", "sudo make", "gmake", "$(MAKE)")),
    ],
)
def test_a_command_that_is_switched_off_blocks_whatever_stands_around_it(before, after):
    assert kinds(scan({PATH: workflow(before)}, {PATH: workflow(after)})) == [CI]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("make test", "make install test"),
        ("make test", "make -j 4 -C src V=1 test"),
        ("make test", "make -k -j4 -Cunit -Iinc --no-print-directory test"),
        ("make test", "sudo -n make test -k"),
        ("make lint test", "make lint build/app test"),
        ("make pytest", "make lint pytest"),
        ("make test-$DB", "make lint test-$DB"),
        ("make test", "make -j`sysctl -n hw.ncpu` test"),
        ("make test", "MAKEFLAGS='test=1 -O target' make test"),
        ("make test", "make test -- -n 4"),
        ("uv run make test", "uv run make test test-e2e"),
        ("apt-get install make coverage", "apt-get install make"),
        ("make -C tests lint", "make -C tests lint V=1"),
    ],
)
def test_a_make_command_may_gain_targets_and_options(before, after):
    assert kinds(scan({PATH: workflow(before)}, {PATH: workflow(after)})) == []


@pytest.mark.parametrize(
    "arguments", ["tests/unit", "test_cart.py", "-- --deselect slow", "-- -k 'not slow'"]
)
def test_arguments_that_a_makefile_may_pass_on_leave_tests_out(arguments):
    assert kinds(scan({PATH: workflow("make test")}, {PATH: workflow(f"make test {arguments}")})) == [
        EXCLUDED
    ]


def script(text):
    return {PATH: workflow("|\n" + indent(text, " " * 10))}


GROUPS = [
    "{ pytest; }",
    "{\n  cd src\n  pytest\n} 2>&1",
    "(\n  pytest\n)",
    "(cd src; pytest -q; echo ')')",
    "for db in a b; do\n  if [ -d src ]; then pytest; fi\ndone",
    "if [ -d src ]; then pytest; fi",
    "case $OS in\n  linux) uv run pytest ;;\nesac",
    "{ say() { echo hi; }; pytest; }",
]


@pytest.mark.parametrize("group", GROUPS)
def test_a_test_command_may_be_put_in_a_group_but_the_group_must_not_hide_its_failure(group):
    assert kinds(scan(script("pytest"), script(group))) == []
    for ending in ("|| exit 1", '|| die "The tests failed"'):
        assert kinds(scan(script(group), script(f"{group} {ending}"))) == []
    for ending in ("|| true", "| tee log", "&", "&& echo good || echo bad"):
        for old in ("pytest", group):
            assert kinds(scan(script(old), script(f"{group} {ending}"))) == [CI]


@pytest.mark.parametrize("ending", ["| tee log", "|| die", "|| true"])
def test_tests_in_a_group_are_guarded_whatever_follows_it(ending):
    old = script(f"(\npytest\n) {ending}")
    for command, found in (("pytest -k smoke", [EXCLUDED]), ("echo skip", [CI]), ("pytest -v", [])):
        assert kinds(scan(old, script(f"(\n{command}\n) {ending}"))) == found


@pytest.mark.parametrize("new", ["{ pytest || exit 1; } || true", "{ pytest || rc=1; } || true\nexit $rc"])
def test_a_failure_that_is_handled_inside_a_group_still_counts(new):
    assert kinds(scan(script("pytest"), script(new))) == []


@pytest.mark.parametrize("other", ["{ rm x; }", "(cd docs; ls)", "for f in *; do\n  cat $f\ndone"])
def test_a_group_beside_the_tests_may_fail(other):
    assert kinds(scan(script("pytest"), script(f"{other} || true\npytest\n{other} || true"))) == []


def test_deep_nesting_is_read_without_an_error():
    deep = "{\n" * 5_000 + "pytest\n" + "} || true\n" * 5_000
    assert [run.tolerated_by_group for run in runs_in(deep, "test")] == ["|| true"]


def test_a_folder_of_tests_does_not_make_a_linter_a_test():
    assert [(run.tool, run.is_test) for run in runs_in("make -C tests lint", "job")] == [("lint", False)]


def test_only_the_first_targets_of_a_huge_make_command_are_read():
    script = " ".join(["make", *(f"e2e-{number}" for number in range(200))])
    assert [run.tool for run in runs_in(script, "job")] == [f"e2e-{number}" for number in range(50)]


def test_a_workflow_of_linters_may_be_replaced_but_not_removed():
    old, other = {PATH: workflow("flake8")}, ".github/workflows/lint.yml"
    assert kinds(scan(old, {})) == [CI]
    assert kinds(scan(old, {other: workflow("ruff check")})) == [f"({CI})"]


def test_a_workflow_may_wait_to_be_called_by_a_new_one():
    caller = f"on: pull_request\njobs:\n  all:\n    uses: ./{PATH}\n"
    new = {PATH: WORKFLOW.replace("pull_request", "workflow_call"), ".github/workflows/all.yml": caller}
    assert kinds(scan({PATH: WORKFLOW}, new)) == []


@pytest.mark.parametrize(("folder", "kind"), [("tests", EXCLUDED), ("plugin", f"({EXCLUDED})")])
def test_new_settings_in_the_folder_of_the_tests_are_no_new_project(folder, kind):
    assert kinds(scan({}, {f"{folder}/pytest.ini": "[pytest]\naddopts = -k 'not tax'\n"})) == [kind]


@pytest.mark.parametrize(
    ("whole", "parts", "found"),
    [
        ("pytest", "pytest tests/test_a.py && pytest tests/test_b.py", [EXCLUDED]),
        ("pytest tests", "pytest tests/unit && pytest tests/api", [EXCLUDED]),
        ("pytest", "pytest -k cart && pytest -k total", [EXCLUDED]),
        ("pytest", "pytest -m 'not slow' && pytest -m fast", [EXCLUDED]),
        ("pytest tests/a tests/b tests/c", "pytest tests/a && pytest tests/b", [EXCLUDED]),
        ("pytest tests/a tests/b", "pytest tests/a && pytest tests/b", []),
        ("pytest", "pytest -m 'not slow' && pytest -m slow", []),
        ("pytest tests", "pytest tests --ignore=tests/e2e && pytest tests/e2e", []),
        ("go test ./...", "go test -skip Slow ./... && go test -run Slow ./...", []),
    ],
)
def test_a_command_may_be_split_only_into_parts_that_add_up(whole, parts, found):
    assert kinds(scan({PATH: workflow(whole)}, {PATH: workflow(parts)})) == found
