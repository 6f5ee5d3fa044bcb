"""The view of anything that a `Ledger` method returns."""

from ledger.audit.records import Audit
from ledger.collect.records import Collected
from ledger.cycle.records import Cycle
from ledger.drafts.records import Drafted
from ledger.model import history, listings, trust
from ledger.model.calibration import CalibrationReport
from ledger.model.decision import Decision
from ledger.model.errors import LedgerError
from ledger.model.fixture_report import Check
from ledger.reports import audit_page, collect_page, cycle_page, draft_pages, trust_pages
from ledger.reports.data import Row
from ledger.reports.page import Page, Paragraph, Table
from ledger.reports.views import VIEWS, View


def _verdicts(check: Check) -> list[Row]:
    return [
        {
            "decision": one.decision,
            "candidate": one.name,
            "decisionId": check.decision_ids[one.name],
        }
        for one in check.report.candidates
    ]


def _check_page(check: Check) -> Page:
    return [Table(("verdict", "candidate", "decision"), [[*r.values()] for r in _verdicts(check)])]


# The first that fits is used, so a subclass goes before its base.
BY_TYPE: dict[type, View] = {
    Audit: audit_page.audit_view(),
    Decision: VIEWS["gate"],
    Check: View(_check_page, _verdicts, lambda check: check.report),
    CalibrationReport: VIEWS["calibration"],
    Collected: collect_page.COLLECTED,
    Cycle: cycle_page.CYCLE,
    Drafted: draft_pages.DRAFTED,
    history.History: VIEWS["history"],
    history.Trend: VIEWS["trend"],
    listings.CaseListing: VIEWS["cases"],
    listings.Demo: VIEWS["demo"],
    listings.Ingested: VIEWS["ingest"],
    listings.Promotion: VIEWS["promotion"],
    listings.RunReport: VIEWS["run"],
    listings.SuiteChange: VIEWS["suite change"],
    trust.Redaction: trust_pages.REDACTION,
    trust.Transfer: trust_pages.TRANSFER,
    trust.Verification: trust_pages.VERIFICATION,
}
_LISTS = "regressions", "ranking", "replay", "runs", "decisions", "promotions", "journal"
BY_ITEM = {VIEWS[name].row: VIEWS[name] for name in _LISTS}


def view_of(result: object, *, full: bool) -> View:
    if isinstance(result, Decision) and full:
        return VIEWS["decision"]
    if isinstance(result, list):
        view = BY_ITEM.get(type(result[0])) if result else View(lambda _: [Paragraph("None.")])
    else:
        view = next((view for kind, view in BY_TYPE.items() if isinstance(result, kind)), None)
    if view is None:
        raise LedgerError(f"there is no report for a {type(result).__name__}")
    return view
