"""What a page takes for granted, such as a repository, or an action that waits."""

from unittest.mock import patch

from heeler.assistant.tools.service import Tools
from heeler.engine.actions.approvals import find_action
from heeler.engine.actions.proposals import Proposal
from heeler.engine.actions.records import Action, Proposer
from tests.assistant.research.library import Scholar, stock
from tests.assistant.tools.google.fake import CLIENT, GoogleStandin
from tests.assistant.tools.web.fake import TAVILY_KEY, WebStandin
from tests.github_app.browser import create
from tests.support.loopback import Answer, serving


def a_repository(terminal):
    terminal.repo = terminal.github.repo("OWNER/REPO")
    terminal.repo.put_file(".github/workflows/ci.yml", "on: pull_request")


def a_pull_request(terminal):
    a_repository(terminal)
    terminal.open_pr()


def two_questions(terminal):
    with terminal.app() as app:
        first, second = (_ask(app, question) for question in ("Deploy?", "Deploy on Friday?"))
        seen = find_action(app.workspace, first).args_hash
    terminal.placeholders |= {"ID": first, "HASH": seen, "OTHER_ID": second}


def _ask(app, question):
    proposal = Proposal(question, "question", {"question": question}, Proposer.WORKFLOW)
    app.workspace.commit(app.engine.proposals.propose(app.workspace, proposal))
    return Action.id_for(question)


def a_notification_service(terminal):
    port = terminal.enter_context(serving(lambda asked: Answer({})))
    terminal.typed["notify add"] = f"ntfy://127.0.0.1:{port}/heeler"
    assert terminal("pair").status == 0  # which makes the member "owner"


def a_model_that_keeps_to_a_schema(terminal):
    terminal.model.answers(lambda asked: '{"flaky": true}' if "flaky" in asked.last else "An answer.")


def a_web(terminal):
    web = WebStandin()
    web.port = terminal.enter_context(serving(web.answer))
    stock(web)
    terminal.enter_context(patch.object(Tools, "network", web.network))
    terminal.typed["secrets set"] = TAVILY_KEY
    terminal.model.answers(Scholar())


def a_google_account(terminal):
    google = GoogleStandin()
    port = terminal.enter_context(serving(google.answer))
    terminal.environ["HEELER_GOOGLE_URL"] = f"http://127.0.0.1:{port}"
    terminal.environ |= {f"GOOGLE_{name.upper()}": value for name, value in CLIENT.items()}
    with terminal.app() as app:
        google.connect(app, "bot")


def a_github_app(terminal):
    result, _ = create(terminal)
    assert result.status == 0, result.err
    terminal.typed["github-app user-token"] = terminal.github.token
    terminal.typed["github-app forget"] = "y"
    (terminal.work / "KEY.pem").write_text("A new key")


SCENES = {
    "README.md": a_pull_request,
    "docs/approvals.md": two_questions,
    "docs/getting-started.md": a_repository,
    "docs/github-app.md": a_github_app,
    "docs/notifications.md": a_notification_service,
    "docs/prompts.md": a_model_that_keeps_to_a_schema,
    "docs/jobs.md": a_web,
    "docs/tools.md": a_google_account,
}
