"""promptfoo's assertion results, in which a grader that crashed looks like one that gave 0."""

import re
from typing import Any

from msgspec import field

from ledger.formats.parsing import values
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.tool_run import Scores
from ledger.model import limits
from ledger.model.names import fold
from ledger.model.record import Record
from ledger.model.runs import Evidence

OVERALL = "overall"

# The reader's own metrics. An assertion's metric of the same name becomes `named.NAME`.
_OURS = OVERALL, tool.PASSED, "cost", "totaltokens", "elapsedms"
# promptfoo scores 0 when it cannot evaluate an assertion. The reason then starts like this.
_CRASH = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed"
    r"|(Python|Ruby) assertion must return|Could not (extract JSON|perform remote grading)"
    r"|Error parsing output|[\w-]+ produced malformed|(Moderation )?API (call |response )?error"
    r"|Webhook error|Search rubric evaluation failed|Embedding not found|Unknown error fetching"
    r"|Invalid (select-best verdict|similarity score|regex pattern)|No output$"
    r"|Scoring function error|Assertion aggregation error|(\w+ )?API key is not set"
)
# These assertions put the figure in their reason. When their provider fails, the reason is the
# provider's own message instead, which can be anything.
_MEASURING = re.compile(
    r"(not-)?(similar(:\w+)?|classifier|answer-relevance|context-(recall|relevance|faithfulness))"
)
_MEASURED = re.compile(
    r"(Similarity|Distance|(Context r|R)elevance|Recall|Faithfulness"
    r"|Maximum classification score|Classification .* has score) -?\d"
)


class Grade(Record, frozen=True):
    passed: Any = field(name="pass", default=None)
    score: Any = 0
    reason: Any = None
    assertion: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    named_scores: dict[str, Any] | None = None
    component_results: "list[Grade] | None" = None


def _crash_reason(grade: Grade, depth: int = 0) -> str | None:
    """Why an assertion, or one in its set, could not be evaluated."""
    if depth > limits.DEEPEST_NESTING:
        raise ValueError(f"assertions are nested more than {limits.DEEPEST_NESTING} levels deep")
    reason, units = tool.as_text(grade.reason) or "", tool.measured(grade.score)
    flagged = (grade.metadata or {}).get("graderError")
    measuring = _MEASURING.fullmatch(str((grade.assertion or {}).get("type")))
    no_figure = measuring and reason and not _MEASURED.match(reason)
    if flagged or units is None or (units == 0 and (no_figure or _CRASH.match(reason))):
        return reason or "the grader gave no number"
    inner = (_crash_reason(part, depth + 1) for part in grade.component_results or ())
    return next(filter(None, inner), None)


def _metric_of(grade: Grade) -> str | None:
    about = grade.assertion or (grade.metadata or {}).get("assertionSet")
    return values.text(about.get("metric")) if isinstance(about, dict) else None


def read_grades(
    whole: Grade, named_scores: dict[str, Any] | None, score: object, success: bool
) -> tuple[Scores, list[Evidence]]:
    """One test's scores, and the reasons for those that failed or are unmeasured."""
    named = {m: tool.measured(v) for m, v in (named_scores or whole.named_scores or {}).items()}
    blend = {OVERALL: tool.measured(score), tool.PASSED: tool.measured(success)}
    graded, crashed, evidence = set[str | None](), set[str | None](), []
    for part in whole.component_results or [whole]:
        metric, crash = _metric_of(part), _crash_reason(part)
        (crashed if crash else graded).update([metric, *(part.named_scores or ())])
        if crash or part.passed is False:
            where = metric if metric in named else OVERALL
            evidence += tool.verdict_evidence(where, None if crash else 0, crash or part.reason)
    if crashed:  # A derived score may use the crashed one, so keep only scores known to be good.
        named = {m: units if m in graded - crashed else None for m, units in named.items()}
        blend = dict.fromkeys(blend)
    elif crash := _crash_reason(whole):  # The assertions ran, but combining their scores failed.
        blend = dict.fromkeys(blend)
        evidence += tool.verdict_evidence(OVERALL, None, crash)
    return {f"named.{m}" if fold(m) in _OURS else m: v for m, v in named.items()} | blend, evidence
