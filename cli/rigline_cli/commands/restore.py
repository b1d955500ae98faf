"""`rigline restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rigline_cli.options import ConfigFile, Data


def restore(
    archive: Annotated[Path, Argument(help="A file from `rigline backup`.")],
    keep_tokens: Annotated[
        bool, Option("--keep-tokens", help="Let the backup's tokens work: none has been revoked since.")
    ] = False,
    data: Data = None,
    config_file: ConfigFile = None,
) -> None:
    """Fill a new data folder, or an empty PostgreSQL database, from a backup."""
    from contextlib import ExitStack

    from rigline.text.wording import counted
    from rigline_cli.config import load_config
    from rigline_cli.folder import prepare_folder, sole_use
    from rigline_cli.maintenance.restore import restore_archive
    from rigline_cli.serving import run

    config = load_config(config_file, data=data)
    with ExitStack() as stack:
        if not (config.kafka and config.database):
            prepare_folder(config.data)
            stack.enter_context(sole_use(config.data))
        restored = run(config, restore_archive(config, archive, keep_tokens=keep_tokens))
        made_at, sessions = restored.manifest.made_at, restored.manifest.tables["sessions"].rows
        print(
            f"Restored the backup of {made_at:%Y-%m-%d %H:%M} UTC: {counted(sessions, 'session')}, "
            f"and {counted(restored.spooled, 'record')} from its spool.",
            flush=True,
        )
        if restored.suspended:
            print(
                f"Suspended {counted(restored.suspended, 'token')}, as any may have been revoked since the "
                "backup. Sign in with `rigline token --link`, and reinstate those in use, such as rigs', "
                "on the page Access."
            )
        print("Roles and blinding are as they were at the backup. Check them before anyone else signs in.")
        print("Once the facility runs, its gateways send again what they delivered after the backup.")
