"""What Heeler reads from environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import AliasChoices, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from heeler.core.errors import UsageError


class Environment(BaseSettings):
    """A keyword wins over its variable. An empty variable counts as unset."""

    # Field names are for keywords. Without the prefix and the case, `home` would be read from $HOME.
    model_config = SettingsConfigDict(
        env_prefix="HEELER_",
        case_sensitive=True,
        populate_by_name=True,
        env_ignore_empty=True,
        hide_input_in_errors=True,
        frozen=True,
    )

    home: Path = Field(
        default_factory=lambda: user_data_path("heeler", appauthor=False), validation_alias="HEELER_HOME"
    )
    github_api_url: str = Field(default="https://api.github.com", validation_alias="GITHUB_API_URL")
    github_token: SecretStr | None = None
    """Only for passing one in. Otherwise the token is looked for when it is first needed."""
    webhook_secret: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("HEELER_WEBHOOK_SECRET", "GITHUB_WEBHOOK_SECRET")
    )
    public_url: str | None = Field(default=None, validation_alias="HEELER_PUBLIC_URL")
    kms_key_id: str | None = Field(default=None, validation_alias="HEELER_KMS_KEY_ID")
    audit_enforce: bool = Field(default=False, validation_alias="HEELER_AUDIT_ENFORCE")
    """Not a stored setting, or whoever broke the chain could switch it off too."""

    @field_validator("home")
    @classmethod
    def _expanded(cls, home: Path) -> Path:
        try:
            return home.expanduser().absolute()
        except (RuntimeError, OSError):
            raise ValueError("the folder that it starts from was not found. Write the whole path") from None

    @field_validator("github_token", "webhook_secret")
    @classmethod
    def _unset_if_blank(cls, secret: SecretStr | None) -> SecretStr | None:
        return secret if secret and secret.get_secret_value().strip() else None


def read_environment() -> Environment:
    """The error names the variable and never its value, which could be a secret."""
    try:
        return Environment()
    except ValidationError as error:
        fault = error.errors()[0]
        problem = fault["msg"].removeprefix("Value error, ")
        raise UsageError(f"The variable {fault['loc'][0]} cannot be used: {problem}.") from None
