"""The hashes of results and runs. Ingest and verify share them; a released one never changes."""

from collections.abc import Iterable, Mapping

from ledger.model.digests import digest_of, hash_of, hash_of_set, text_hash
from ledger.model.runs import Contract, MetricUse, Result

# Of a result's answer, error, details and source list.
PartHashes = tuple[bytes | None, bytes | None, bytes | None, bytes | None]


def passages_of(result: Result) -> Mapping[str, str | None]:
    """Each context document's text: as given, else that of its first retrieved item."""
    if not result.retrieved:
        return result.passages
    return {item.id: item.text for item in reversed(result.retrieved)} | result.passages


def sources_hash(result: Result) -> bytes | None:
    retrieved, context, citations = result.retrieved, result.context, result.citations
    if retrieved is None and context is None and citations is None:
        return None
    passages = passages_of(result)
    return hash_of(
        (
            retrieved and [(r.id, text_hash(r.text), text_hash(r.metadata)) for r in retrieved],
            context,
            {name: text_hash(text) for name in context or () if (text := passages.get(name))}
            if passages
            else {},
            citations and sorted(citations),
        )
    )


def part_hashes(result: Result) -> PartHashes:
    error = None if result.error is None else text_hash(result.error)
    details = None if result.details is None else text_hash(result.details)
    return text_hash(result.answer), error, details, sources_hash(result)


def result_hash(result: Result, parts: PartHashes) -> bytes:
    evidence = result.evidence and [(e.metric, e.kind, text_hash(e.text)) for e in result.evidence]
    own = result.case_id, result.trial, result.status, result.mode
    return hash_of((own, result.scores, parts, evidence))


def seal_of(hashed: bytes) -> int:
    return int.from_bytes(hashed[:4], signed=True)


def run_digest(
    version_digest: str,
    contract: Contract,
    metrics: Mapping[str, MetricUse],
    result_hashes: Iterable[bytes],
) -> str:
    uses = {name: (use.expected, use.scorer) for name, use in metrics.items()}
    return digest_of([version_digest, contract.digested(), uses, hash_of_set(result_hashes)])
