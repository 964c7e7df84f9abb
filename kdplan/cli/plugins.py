"""kdplan plugins: list the installed plug-ins, and what is wrong with any."""

import argparse
from typing import Any

from kdplan.cli.reply import Reply
from kdplan.errors import BindingError


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "plugins",
        help="list the installed plug-ins",
        description="Load each installed plug-in, and list what it adds or why it is out of use. "
        "The exit status is 1 if one is.",
    )
    parser.set_defaults(command=_plugins)
    return parser


def _plugins(args: argparse.Namespace) -> Reply:
    from kdplan import plugins
    from kdplan.ontology.load import load_ontology

    faults = dict(load_ontology().plugins.faults)
    lines, data = [], []
    for entry in plugins.installed():
        adds: dict[str, list[str]] = {}
        try:
            adds["ontologies"] = [file.name for file in entry.ontology_files()]
            plugin = plugins.load(entry.name)
            adds["operators"] = [f"{entry.name}.{name}" for name in plugin.operators]
            adds["readers"] = [f"{entry.name}.{name}" for name in plugin.readers]
        except BindingError as error:
            faults.setdefault(entry.name, str(error))
        fault = faults.get(entry.name)
        lines.append(f"{entry.name} = {entry.target}")
        listed = [f"{sort}: {', '.join(names)}" for sort, names in adds.items() if names]
        lines += [f"  {line}" for line in ([fault] if fault else listed)]
        data.append({**entry._asdict(), **adds, "error": fault})
    text = "\n".join(lines) or "No plug-ins are installed."
    return Reply(text, {"plugins": data}, status=int(bool(faults)))
