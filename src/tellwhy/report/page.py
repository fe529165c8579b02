"""Self-contained HTML pages: one stylesheet, no script, and nothing fetched."""

from typing import Any

import jinja2

from tellwhy.report.safe import defanged, printable, shortened


def render(template: str, **values: Any) -> bytes:
    """A page from `templates/`. Every value is escaped."""
    return environment().get_template(template).render(**values).encode(errors="replace")


def environment(*packages: str) -> jinja2.Environment:
    """The templates of the reports, and of any further packages."""
    packages = (*packages, "tellwhy.report")
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(p) for p in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"defanged": defanged, "printable": printable, "shortened": shortened}
    return pages
