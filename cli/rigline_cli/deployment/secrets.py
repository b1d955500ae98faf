"""The `.env` file and the `secrets` folder that docker-compose.yml reads."""

import base64
import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from tzlocal import get_localzone

from rigline.bus.kafka.accounts import account_of
from rigline.errors import InputError, RiglineError
from rigline.events.signing import ALWAYS_SIGNS
from rigline.text.toml_files import read_toml
from rigline_cli.deployment.certificates import new_authority, new_server_certificate

_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")
_GATEWAY = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
# Apple's browsers take no certificate that lasts longer than 825 days.
_DAYS = {"proxy.pem": 825, "kafka.pem": 10 * 365}

_GATEWAY_SETTINGS = """\
# rigline.toml for the gateway {name}. It holds a password.

[kafka]
servers = "{host}:9094"
tls = true
ca_file = "/etc/rigline/ca.pem"
username = "{account}"
password = "{password}"

[gateway]
name = "{name}"

# List its rigs below, as [[gateway.rigs]]. See docs/gateway.md.
"""


def write_secrets(folder: Path, host: str, gateways: Sequence[str], now: datetime) -> list[Path]:
    """Create the passwords, certificates and gateway settings that are missing. Returns the new files."""
    host = host.lower()
    _check(folder, host, gateways)
    secrets_folder, written = folder / "secrets", list[Path]()

    def add(path: Path, text: str, mode: int = 0o644) -> None:
        if not path.exists():
            # A write that fails must leave no file, or the next run would keep it.
            draft = path.with_name(f"{path.name}.part")
            draft.touch(mode)
            draft.chmod(mode)
            draft.write_text(text)
            draft.rename(path)
            written.append(path)

    try:
        # Containers run as other users, so their files are readable and the folder keeps everyone else out.
        for path, mode in ((secrets_folder, 0o700), (secrets_folder / "gateways", 0o755)):
            path.mkdir(mode, exist_ok=True)
            path.chmod(mode)
        add(folder / ".env", _environment(host), 0o600)
        add(
            secrets_folder / "rigline.toml",
            "# The services' other settings, such as [notify]. See docs/settings.md.\n",
        )
        if not (secrets_folder / "ca.pem").exists():
            authority, key = new_authority(host, now)
            add(secrets_folder / "ca.key", key, 0o600)
            add(secrets_folder / "ca.pem", authority)
        authority, key = (secrets_folder / "ca.pem").read_text(), (secrets_folder / "ca.key").read_text()
        for name, days in _DAYS.items():
            add(secrets_folder / name, new_server_certificate(host, authority, key, now, days))
        for name in gateways:
            text = _GATEWAY_SETTINGS.format(
                name=name, host=host, account=account_of(name), password=ALWAYS_SIGNS + _password()
            )
            add(secrets_folder / "gateways" / f"{name}.toml", text)
    except OSError as error:
        raise InputError(str(error.filename), error.strerror or "it cannot be used") from error
    return written


def _check(folder: Path, host: str, gateways: Sequence[str]) -> None:
    if not _HOST.fullmatch(host):
        raise RiglineError(f"{host!r} is not a host's name or IPv4 address, such as rigline.example.org.")
    for name in gateways:
        if not _GATEWAY.fullmatch(name):
            raise RiglineError(
                f"{name!r} cannot name a gateway. Use up to 64 letters, digits, '.', '_' and '-'."
            )
    if (env := folder / ".env").is_file() and f"RIGLINE_SERVER={host}" not in env.read_text().splitlines():
        raise InputError(str(env), f"it is not for {host}. To rename the server, see docs/how-to/deploy.md")


def _environment(host: str) -> str:
    values = {
        "RIGLINE_SERVER": host,
        "RIGLINE_TIME_ZONE": get_localzone(),
        "RIGLINE_ADMIN_TOKEN": f"rigline_{_password()}",
        "POSTGRES_PASSWORD": _password(),
        "KAFKA_PASSWORD": _password(),
        "KAFKA_CLUSTER_ID": base64.urlsafe_b64encode(b"R" + secrets.token_bytes(15)).decode().rstrip("="),
    }
    return "".join(f"{name}={value}\n" for name, value in values.items())


def _password() -> str:
    """A random password, in hexadecimal so that it needs no escaping in a URL, a JAAS entry or a shell."""
    return secrets.token_hex(24)


def gateway_passwords(folder: Path) -> dict[str, str]:
    """By gateway, from the settings that `write_secrets` wrote."""
    passwords = {}
    for path in sorted(folder.glob("*.toml")):
        try:
            settings = read_toml(path)
            passwords[settings["gateway"]["name"]] = settings["kafka"]["password"]
        except (KeyError, TypeError) as error:
            raise InputError(str(path), f"it is not a gateway's settings: {error}") from error
    return passwords
