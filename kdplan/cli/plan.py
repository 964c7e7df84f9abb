"""kdplan plan: find workflows from types alone."""

import argparse
from typing import TYPE_CHECKING, Any

from kdplan.cli.reply import Reply
from kdplan.errors import TaskError

if TYPE_CHECKING:
    from kdplan.planning.task import Task

_TASK_OPTIONS = ("use", "avoid", "before", "feeds", "method", "use_all_inputs", "max_steps")


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "plan",
        help="find workflows from types alone",
        description="Find a cheapest workflow. Inputs and goals are class expressions in "
        "Manchester syntax, such as 'Dataset and format value CSV'.",
    )

    def repeated(flag: str, metavar: Any, help: str, **more: Any) -> None:
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help, **more)

    repeated("--input", "CLASS", "knowledge that you have; repeat for several")
    repeated("--goal", "CLASS", "knowledge that you want; repeat for several")
    repeated("--ontology", "FILE", "an ontology file to load beside the bundled one")
    repeated("--use", "NAME", "an algorithm, family or knowledge class that must be used")
    repeated("--avoid", "NAME", "one that must not be used")
    repeated("--before", ("A", "B"), "A must come before B", nargs=2)
    repeated("--feeds", ("A", "B"), "B must take an output of A", nargs=2)
    parser.add_argument("--method", help="a method of the ontology to follow")
    parser.add_argument("--use-all-inputs", action="store_true", help="leave no input unused")
    parser.add_argument("--max-steps", type=int, metavar="N", help="at most this many steps")
    parser.add_argument("--ape", metavar="CONFIG", help="take the whole task from an APE config")
    parser.add_argument("--limit", type=int, metavar="N", help="partial workflows to try for each")
    ranking = parser.add_mutually_exclusive_group()
    ranking.add_argument("--top", type=int, default=1, metavar="N", help="list the N cheapest")
    ranking.add_argument("--planner", help="fast-downward, or another unified-planning engine")
    parser.add_argument("--why", action="store_true", help="say why each step is there")
    parser.add_argument("--pddl", metavar="DIR", help="write domain.pddl and problem.pddl here")
    parser.add_argument("--draw", metavar="FILE", help="draw the cheapest as .svg, .png or .dot")
    parser.set_defaults(command=_plan)
    return parser


def _task(args: argparse.Namespace) -> "Task":
    from kdplan.ontology.load import load_ontology
    from kdplan.planning.task import Task

    options = {name: getattr(args, name) for name in _TASK_OPTIONS}
    limit = {} if args.limit is None else {"limit": args.limit}
    if args.ape is None:
        ontology = load_ontology(*args.ontology)
        return Task(args.input, args.goal, ontology=ontology, **options, **limit)
    if args.input or args.goal or args.ontology or any(options.values()):
        raise TaskError("--ape takes the whole task from its file. Leave the other options out.")
    from kdplan.planning.ape import read_ape

    return read_ape(args.ape, **limit)


def _plan(args: argparse.Namespace) -> Reply:
    from kdplan.workflow.text import to_data, to_text

    if args.top < 1:
        raise TaskError(f"--top is {args.top}. Ask for one workflow or more.")
    task = _task(args)
    if args.pddl:
        task.to_pddl(args.pddl)
    listed = task.workflows().first(args.top) if args.top > 1 else []
    workflows = listed or [task.plan(args.planner)]
    if args.draw:
        workflows[0].draw(args.draw)
    texts, data = [], []
    for workflow in workflows:
        reasons = [step.why for step in workflow.steps] if args.why else []
        if args.json:
            data.append(to_data(workflow) | ({"why": reasons} if args.why else {}))
        else:
            lines = (f"  s{number}: {reason}" for number, reason in enumerate(reasons, 1))
            texts.append("\n".join([to_text(workflow), *lines]))
    return Reply("\n\n".join(texts), {"workflows": data, "notes": list(task.notes)})
