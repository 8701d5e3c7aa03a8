"""The command that explains the risk check."""

import json
from pathlib import Path

import click

from midharness.cli import options


@click.command()
@click.argument("command")
@options.folder
@options.as_json
def risk(command: str, folder: Path, as_json: bool) -> None:
    """Say whether COMMAND would need your approval, and why. It is not run."""
    from rich.console import Console

    from midharness.core.approval import rules_of
    from midharness.core.risk import assess
    from midharness.core.settings_sources import load_settings
    from midharness.core.text import well_formed
    from midharness.tui.render import approval

    loaded, command = load_settings(folder, {}), well_formed(command)
    found = assess(command, rules_of(loaded.settings))
    if as_json:
        reasons = [*dict.fromkeys(f"{risk.kind}: {risk.reason}" for risk in found.risks)]
        answer = {"ask": bool(found.risks), "reasons": reasons}
        click.echo(json.dumps(answer | {"denied": found.denied, "network": found.network}))
    else:
        verdict = "is refused" if found.denied else "asks" if found.risks else "does not ask"
        console, judged = Console(soft_wrap=True, highlight=False), [(command, found)]
        console.print(approval.whole_command(judged))
        console.print(f"It {verdict}.", approval.reasons(judged))
    if loaded.warning:
        click.echo(loaded.warning, err=True)
