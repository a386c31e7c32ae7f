"""The whole product with a GitHub App and no personal token."""

from contextlib import closing

from heeler.app.application import App
from heeler.app.secrets import secrets_of
from heeler.core.environment import Environment
from heeler.keepalive.github_app import setup
from heeler.keepalive.github_app.records import watching_workspaces, workspace_of
from heeler.keepalive.ledger import ledger_of
from heeler.keepalive.watches import watches_of
from heeler.local.host import Host
from heeler.local.standin import apps as standin
from heeler.local.standin.deliveries import signed
from heeler.services.github import apps
from heeler.services.github.manifest import manifest
from heeler.services.github.transport import Transport
from heeler_functions import webhook
from tests.e2e.world import SECRET, World

OWNER = "octo-owner"
BOT = "my-heeler[bot]"
USER_TOKEN = "a-token-of-sam"


def register(app, github):
    """Gives the App as GitHub knows it."""
    there = standin.App(github, manifest("My Heeler", "https://heeler.invalid", "http://127.0.0.1/"), OWNER)
    with closing(Transport(github.api_url, None)) as anonymous:
        setup.register(app.workspace, secrets_of(app), apps.convert_manifest(anonymous, there.code))
    return there


class AppWorld(World):
    def __init__(self, folder):
        super().__init__(folder)
        self.there = register(self.app, self.github)
        self.reachable = True
        self.github.on_event.append(self.deliver_and_log)

    def start(self):
        environment = Environment(home=self.home, github_api_url=self.url, webhook_secret=SECRET)
        self.app = self.enter_context(closing(App(self.backends, environment)))
        self.host = Host(self.app, workers=1)

    def post(self, secret, event, payload):
        headers, body = signed(secret, event, payload)
        request = {"headers": {name.lower(): text for name, text in headers.items()}, "body": body.decode()}
        return webhook.handle(self.app, request)["statusCode"]

    def deliver_and_log(self, event, payload):
        status = self.post(self.there.webhook_secret, event, payload) if self.reachable else 502
        self.there.log_delivery(event, payload, status)

    def install(self, account, *repos):
        installation = self.there.install(account, *repos)
        self.run(3)
        return installation

    def instruct_as_sam(self):
        self.github.users[USER_TOKEN] = "sam"
        setup.set_voice(self.app.workspace, secrets_of(self.app), ("sam", USER_TOKEN))

    def ledger(self, pull):
        repo = pull.repo.full_name
        return ledger_of(workspace_of(self.app.workspace, repo), repo, pull.number)

    @property
    def watched(self):
        """Each repository's workspace."""
        found = [(w.repo, one.id) for one in watching_workspaces(self.app.workspace) for w in watches_of(one)]
        assert len(found) == len(dict(found))
        return dict(found)

    @property
    def minted(self):
        return [
            one.reply["token"] for one in self.writes() if "access_tokens" in one.path and one.status == 201
        ]
