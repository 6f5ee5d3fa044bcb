"""What a metric's name says about it."""

from collections.abc import Collection, Mapping

from ledger.model.names import words

SCORE = "score"
ERROR = "error"
UNEXPECTED_ABSTENTION = "unexpected_abstention"
CITED = "cited"
INVALID_CITATION = "invalid_citation"
ELAPSED = "elapsed_ms"
FIRST_TOKEN = "first_token_ms"
QUERY_REWRITTEN = "query_rewritten"

# Read from a result's own columns, so they follow the case's current flags and cost no rows.
SIGNALS = (ERROR, UNEXPECTED_ABSTENTION, CITED, INVALID_CITATION)

_TIME = {"ms", "millis", "milliseconds", "sec", "secs", "seconds", "latency", "duration"}
_TIME |= {"elapsed", "ttft", "runtime", "took"}
_COST = {"cost", "usd", "tokens"}
_FAULT = {"error", "errors", "fault", "faults", "failure", "failures", "violation", "violations"}
_FAULT |= {"wer", "cer", "perplexity", "mse", "rmse", "mae", "hallucinations"}
# Tools score these either way round.
_AMBIGUOUS = {"hallucination", "hallucinated", "toxicity", "toxic", "bias", "harm", "harmful"}
_AMBIGUOUS |= {"harmfulness", "leak", "leaks", "leakage", "loss", "refusal", "distance", "failed"}
_QUALITY = {"score", "accuracy", "recall", "precision", "f1", "match", "ok", "pass", "passed"}
_QUALITY |= {"free", "no", "correct", "correctness", "handling"}


def _has_word(metric: str, kind: set[str]) -> bool:
    """`latency_ms` is a timing; `latency_score` and `error_free` are neither timing nor fault."""
    parts = words(metric)
    return not kind.isdisjoint(parts) and _QUALITY.isdisjoint(parts) and not _is_throughput(parts)


def _is_throughput(parts: list[str]) -> bool:
    return parts[-2:] in (["per", "second"], ["per", "sec"], ["per", "s"])


def sounds_like_quality(metric: str) -> bool:
    return not _QUALITY.isdisjoint(words(metric))


def may_be_a_fault(metric: str, declared: Mapping[str, bool]) -> bool:
    """Whether tools score this name either way round, and nobody has declared its direction."""
    is_guess = metric not in declared and not is_lower_better(metric, declared)
    return is_guess and not _AMBIGUOUS.isdisjoint(words(metric))


def is_timing(metric: str) -> bool:
    return _has_word(metric, _TIME) or words(metric)[-1:] == ["time"]


def is_resource(metric: str) -> bool:
    """A timing, a cost or a token count: reported, but gated only on request."""
    parts = words(metric)
    counts_tokens = "token" in parts and not {"count", "usage"}.isdisjoint(parts)
    return is_timing(metric) or _has_word(metric, _COST) or counts_tokens


def is_lower_better(metric: str, declared: Mapping[str, bool]) -> bool:
    """The declared direction if there is one. Otherwise faults and resources are better lower."""
    fault = metric in (UNEXPECTED_ABSTENTION, INVALID_CITATION) or _has_word(metric, _FAULT)
    return declared.get(metric, fault or is_resource(metric))


def stage_metric(stage: str) -> str:
    return f"stage.{stage.removesuffix('_ms')}_ms"


def default_metrics(metrics: Collection[str]) -> list[str]:
    """`error` exists for every run and has its own gate, so it never stands in for a score."""
    if SCORE in metrics:
        return [SCORE]
    return sorted(metric for metric in metrics if metric != ERROR and is_quality(metric))


def is_quality(metric: str) -> bool:
    """Rewriting a query is worth counting, but is neither good nor bad."""
    return metric != QUERY_REWRITTEN and not is_resource(metric)


def slowest_stage(means: Mapping[str, float | None]) -> str | None:
    stages = {
        metric.removeprefix("stage.").removesuffix("_ms"): mean
        for metric, mean in means.items()
        if metric.startswith("stage.") and mean is not None
    }
    return max(sorted(stages), key=stages.__getitem__, default=None)
