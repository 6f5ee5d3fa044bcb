"""Cases as the inputs, outputs and metadata that hosted evaluation tools import."""

import json

from ledger.model.listings import CaseListing
from ledger.model.scopes import scope_of
from ledger.reports.data import case_rows

_METADATA = "id", "role", "familyId", "critical", "tags"


def as_examples(listing: CaseListing) -> str:
    """JSON Lines. Inputs are what `collect` would send; outputs are what is expected."""
    lines = []
    for row in case_rows(listing):
        metadata = {name: row.pop(name) for name in _METADATA if name in row}
        inputs = {"question": row.pop("question")} if "question" in row else {}
        inputs |= scope_of(metadata.get("tags", {}))
        example = {"inputs": inputs, "outputs": row, "metadata": metadata}
        lines.append(json.dumps(example, ensure_ascii=False) + "\n")
    return "".join(lines)
