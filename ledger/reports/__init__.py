"""Result objects in every format. Nothing here computes a figure."""


def render(result: object, format: str = "table", *, full: bool = False, text: bool = True) -> str:
    """What a `Ledger` method returned, as the command line would print it.

    Every result has "table", "json", "markdown" and "csv". A decision also has "junit" and
    "html", which shows the cases that it holds: ask for `detail="all"`. A dashboard has "html".
    `full` lays a decision out as `show decision` does, and `text=False` is `--no-text`.
    """
    from ledger.model.decision import Decision
    from ledger.reports import views

    if full and isinstance(result, Decision):
        return views.render(result, format, Decision, text=text, full=True)
    return views.render(result, format, text=text)
