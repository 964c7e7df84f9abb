"""A result as HTML: a fragment for a notebook, and a page that needs no other file."""

from collections.abc import Iterator
from importlib.resources import files
from string import Template

from kdplan.display.markup import Html, bullets, element, fragment, image, remark
from kdplan.display.words import duration
from kdplan.execution.plots import plots
from kdplan.execution.record import versions
from kdplan.execution.report_text import headline, sections
from kdplan.execution.result import Result
from kdplan.workflow import drawing


def to_html(result: Result) -> str:
    """Return the report as a page with no script and no link."""
    picture = drawing.to_html(result.workflow, result.step_seconds, inline=True)
    page = Template(files("kdplan.execution").joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        title=element("title", headline(result)),
        headline=element("h1", headline(result)),
        findings="\n".join(_findings(result, "h2", most_rows=200)),
        workflow="\n".join([*_workflow_heading(result, "h2"), picture]),
        origin=remark(_origin(result)),
    )


def to_fragment(result: Result) -> str:
    """Return the report for a notebook cell, whose colours and type it takes."""
    return fragment(
        element("h3", headline(result)),
        *_findings(result, "h4", most_rows=10),
        *_workflow_heading(result, "h4"),
        drawing.to_html(result.workflow, result.step_seconds),
    )


def _findings(result: Result, heading: str, most_rows: int) -> Iterator[Html]:
    for title, table in sections(result, most_rows):
        yield element(heading, title)
        yield table.to_html()
    if result.notes:
        yield element(heading, "Notes")
        yield bullets(result.notes)
    if drawn := plots(result):
        yield element("p", *(image(svg, title) for title, svg in drawn))


def _workflow_heading(result: Result, heading: str) -> tuple[Html, Html]:
    timed = "times are those of one fit on all the data" if result.step_seconds else ""
    return element(heading, "Workflow"), remark(timed)


def _origin(result: Result) -> str:
    started = f"{result.started:%Y-%m-%d %H:%M %Z}".strip()
    took = duration((result.ended - result.started).total_seconds())
    libraries = ", ".join(f"{name} {number}" for name, number in versions(result).items())
    return f"started {started}, took {took}, seed {result.random_state}. Made by {libraries}"
