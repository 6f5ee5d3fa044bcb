"""What a suite remembers about how to read its files."""

from ledger.model.record import Record

FIGURES = "figures."


class FileReading(Record, frozen=True):
    """The options that were declared for one kind of file."""

    # In the order declared, which is that of the parts of a key.
    columns: dict[str, str] = {}
    split_by: str | None = None
    missing: list[str] = []
    # These three are used only for a file that cannot be read without them.
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None

    @property
    def figures(self) -> list[str]:
        """The metrics that are declared plain figures."""
        targets = (target.partition(":")[0] for target in self.columns.values())
        return [target[len(FIGURES) :] for target in targets if target.lower().startswith(FIGURES)]


class Readings(Record, frozen=True):
    runs: FileReading = FileReading()
    cases: FileReading = FileReading()


class SuiteReading(Record, frozen=True):
    suite: str
    runs: FileReading
    cases: FileReading
    # The metrics whose direction is declared.
    lower_is_better: dict[str, bool]
