"""A case's scope: the scenario, tenant, dataset and role that it is asked under."""

from collections.abc import Mapping

from ledger.model.names import fold

# What a system is told of a case's scope: each request field, and its tag's folded spellings.
SCOPE_FIELDS = {
    "scenario_id": ("scenarioid", "scenario"),
    "tenant_id": ("tenantid", "tenant"),
    "dataset_id": ("datasetid", "dataset"),
    "visibility": ("visibility",),
    "user_role": ("userrole",),
    "source_filter": ("sourcefilter", "filter"),
}


def scope_of(tags: Mapping[str, str]) -> dict[str, str]:
    folded = {fold(name): value for name, value in tags.items()}
    return {
        field: value
        for field, spellings in SCOPE_FIELDS.items()
        if (value := next(filter(None, map(folded.get, spellings)), None))
    }
