"""Editions of the gates' shared code. A decision replays under the edition that made it.

Any change to what `decide` returns for the same rows, such as a new statistic or a stricter reading
of a gap, is a switch here: off in every released edition, and on in the newest.
"""

from ledger.model.errors import LedgerError
from ledger.model.record import Record


class Edition(Record, frozen=True):
    number: int


EDITIONS = (Edition(1),)
NEWEST = EDITIONS[-1]


def edition_numbered(number: int) -> Edition:
    if not 1 <= number <= len(EDITIONS):
        raise LedgerError(f"it needs edition {number} of the gates: upgrade the ledger")
    return EDITIONS[number - 1]
