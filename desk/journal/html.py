"""Renders desk's pages. Each is one file with no script, and every value in it is escaped."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from desk.journal.wording import duration
from desk.text import printable


def render(package: str, template: str, **values: Any) -> str:
    """Fills a template of `package`, which may extend frame.html."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, ""), PackageLoader("desk.journal", "")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["duration"] = duration
    return printable(environment.get_template(template).render(values))
