"""A result as HTML: a fragment for a notebook, and a page that needs no other file."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from kdplan.execution.plots import plots
from kdplan.execution.record import versions
from kdplan.execution.report_text import headline, sections
from kdplan.execution.result import Result
from kdplan.workflow.drawing import to_svg
from kdplan.workflow.labels import duration, printable

_TEMPLATES = Environment(
    loader=PackageLoader("kdplan.execution", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def to_html(result: Result) -> str:
    """Return the report as a page with no script and no link."""
    return _render(result, page=True, most_rows=200)


def to_fragment(result: Result) -> str:
    """Return the report for a notebook cell, whose colours it takes."""
    return _render(result, page=False, most_rows=20)


def _render(result: Result, *, page: bool, most_rows: int) -> str:
    return _TEMPLATES.get_template("report.html").render(
        page=page,
        headline=headline(result),
        drawing=to_svg(result.workflow, result.step_seconds),
        sections=list(sections(result, most_rows)),
        # As images, plots keep their ids and styles to themselves.
        plots=[(title, b64encode(svg.encode()).decode()) for title, svg in plots(result)],
        notes=[printable(note) for note in result.notes],
        started=f"{result.started:%Y-%m-%d %H:%M %Z}".strip(),
        took=duration((result.ended - result.started).total_seconds()),
        seed=result.random_state,
        versions=versions(result),
    )
