"""What the HTML pages share: each is one file that loads nothing and escapes users' text."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ledger.model.names import counted, listed
from ledger.model.numbers import shown
from ledger.reports.page import arrow, clipped
from ledger.reports.terminal import spelled_out


def _printable(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return spelled_out(value)
    return "" if value is None else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ledger.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {f.__name__: f for f in (shown, counted, listed, clipped, arrow)}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _asset(name: str) -> str:
    return (files("ledger.reports") / "templates" / name).read_text(encoding="utf-8")


def document(name: str, **values: object) -> str:
    """Renders a template. Its security policy runs only its own script, in case escaping fails."""
    script = _asset("common.js") + _asset(f"{name}.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = _asset("common.css") + _asset(f"{name}.css")
    template = _environment().get_template(f"{name}.html")
    return template.render(values, script=Markup(script), digest=digest, style=Markup(style)) + "\n"
