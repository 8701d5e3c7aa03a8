"""Which model to call, where, and with whose key."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from midharness.core.errors import UsageError
from midharness.core.settings import LOCAL, Settings

OPENAI_URL = "https://api.openai.com/v1"
KEY_VARIABLE = "MIDHARNESS_API_KEY"


@dataclass(frozen=True)
class Address:
    model: str
    base_url: str
    key_variable: str
    flag_prefix: str = "--"
    """How the flags that set this address begin, for error messages."""

    @property
    def is_local(self) -> bool:
        return self.model.startswith(LOCAL)

    @property
    def is_openai(self) -> bool:
        return _is_openai(self.base_url)

    @property
    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{self.key_variable} holds characters that no key has. Set it again.")
        return key


def generator_address(settings: Settings) -> Address:
    if settings.base_url and "model" not in settings.model_fields_set:
        raise UsageError("A base URL needs a model. Add --model with a name that the server knows.")
    url = settings.base_url or OPENAI_URL
    return Address(settings.model, url, settings.api_key_env or _key_variable(url, KEY_VARIABLE))


def verifier_address(settings: Settings) -> Address:
    """The generator's, but for what is set apart. Its key does not follow to another server."""
    generator = generator_address(settings)
    url = settings.verifier_base_url or generator.base_url
    if settings.verifier_base_url and not settings.verifier_model and generator.is_local:
        raise UsageError("A verifier's base URL needs a model. Add --verifier-model.")
    if url == generator.base_url:
        variable = generator.key_variable
    else:
        variable = _key_variable(url, "MIDHARNESS_VERIFIER_API_KEY")
    return Address(
        settings.verifier_model or generator.model,
        url,
        settings.verifier_api_key_env or variable,
        "--verifier-",
    )


def _key_variable(url: str, own: str) -> str:
    return "OPENAI_API_KEY" if _is_openai(url) and not os.environ.get(own) else own


def _is_openai(url: str) -> bool:
    return urlsplit(url)[:2] == urlsplit(OPENAI_URL)[:2]
