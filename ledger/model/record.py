"""The base of every record."""

from collections.abc import Callable

import msgspec

from ledger.model.reprs import record_repr

# Draws a result for a notebook. The package sets it, since the model may not import the reports.
notebook_html: Callable[[object], str | None] | None = None


class Record(msgspec.Struct, frozen=True, rename="camel"):
    """Immutable, compared by value, and written to JSON with camelCase names."""

    def __repr__(self) -> str:
        return record_repr(self)

    def __str__(self) -> str:
        """Printing shows every field, where the repr may only count a long list."""
        return msgspec.Struct.__repr__(self)

    def _repr_html_(self) -> str | None:
        return notebook_html(self) if notebook_html else None
