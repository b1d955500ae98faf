"""Settings from a command's options, then `RIGLINE_*` variables, then a TOML file. See docs/settings.md."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from rigline.bus.settings import KafkaSettings
from rigline.errors import InputError, suggest
from rigline.text.toml_files import read_toml
from rigline.text.validation import first_fault
from rigline_gateway.settings import GatewaySettings
from rigline_services.settings import DATA_FOLDER, ServiceSettings


class Config(ServiceSettings, BaseSettings):
    """All the settings of a process: the services', the gateway's, and where to listen and how to log."""

    model_config = SettingsConfigDict(env_prefix="RIGLINE_", env_nested_delimiter="__", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    address: str | None = Field(None, pattern=r"^https?://[^\s/#?]+/?$", description="Behind a proxy.")
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    log_format: Literal["text", "json"] = "text"
    kafka: KafkaSettings | None = None
    gateway: GatewaySettings = Field(default_factory=GatewaySettings)

    @property
    def broker_password(self) -> str | None:
        """The password for Kafka, with which a gateway also signs its messages."""
        return self.kafka.password.get_secret_value() if self.kafka and self.kafka.password else None


def load_config(file: Path | None, default_data: Path = DATA_FOLDER, **options: Any) -> Config:
    """Read the settings. `options` override `RIGLINE_*` variables, which override the TOML file.

    Without `file`, the data folder's rigline.toml is read if there is one. Options that are None are ignored.
    """
    given = {name: value for name, value in options.items() if value is not None}
    path = file or Path(given.get("data") or os.environ.get("RIGLINE_DATA") or default_data, "rigline.toml")
    try:
        written = read_toml(path) if file or path.is_file() else {}
    except OSError as error:
        raise InputError(str(path), f"the settings cannot be read: {error}") from error
    try:
        return Config(**_layered({"data": default_data, **written}, {**EnvSettingsSource(Config)(), **given}))
    except SettingsError as error:
        raise InputError("the RIGLINE_ variables", str(error)) from error
    except ValidationError as error:
        fault = first_fault(error)
        place, cause = fault.place, fault.cause
        if fault.is_unknown:
            hint = suggest(place, Config.model_fields) if len(fault.path) == 1 else ""
            cause = f"there is no such setting. {hint}".strip()
        raise InputError(f"{path} or the RIGLINE_ variables", cause, place) from error


def _layered(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Merge settings table by table, so that a variable can set Kafka's password and keep its other keys."""
    tables = (key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict))
    return under | over | {key: under[key] | over[key] for key in tables}
