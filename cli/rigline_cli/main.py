"""Builds the command from its parts, and turns Rigline's errors into one message."""

import gc
import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from rigline.errors import RiglineError
from rigline.processes import collect_garbage_seldom
from rigline.version import __version__
from rigline_cli import commands


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"rigline {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """From a behaviour facility's rigs and files to measures, phenotypes, fits and reports."""


def build_app() -> typer.Typer:
    """The Typer app, with one command for each module in `commands`."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        name = module.name.rstrip("_")
        app.command(name)(getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), module.name))
    return app


def main() -> None:
    """Run the `rigline` command. An expected failure prints one message and exits with status 1."""
    collect_garbage_seldom()
    # Rigline's matrices are small, and idle BLAS threads spin on the cores that fitting and drawing need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        build_app()()
    except RiglineError as error:
        sys.exit(f"rigline: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"rigline: this needs the package {error.name}. Install Rigline with its extra `all`.")
    finally:
        gc.freeze()  # Otherwise Python searches all the libraries' objects for garbage before it exits.
