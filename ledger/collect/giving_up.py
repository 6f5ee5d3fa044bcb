"""What to tell the user about a system that answers nothing."""

import re
from collections import Counter
from collections.abc import Sequence

from ledger.model.names import counted

UNREACHABLE = "ConnectError"

_ADVICE = {
    UNREACHABLE: "Check that the server is running, and the URL's host and port",
    "HTTP 30[1278]": "Redirects are not followed: give --url the final address",
    "HTTP 40[13]": "Send a key with --header-env Authorization=VARIABLE",
    "HTTP 40[45]": "Check the URL's path, and with --chat the model's name",
    "HTTP 4(00|15|22)": "If it wants other fields, see --chat, --body and --send",
    "HTTP 429": "Try a lower --concurrency",
    "no whole answer": "Try a longer --timeout",
}


def advice_for(error: str) -> str | None:
    return next((advice for start, advice in _ADVICE.items() if re.match(start, error)), None)


def nothing_answered(system: str, errors: Sequence[str], total: int) -> list[str]:
    """The message's lines. `errors` has one for each question that was asked, out of `total`."""
    commonest = Counter(errors).most_common(3)
    asked = counted(len(errors), "question")
    what = f"gave up after {asked} of {total:,}" if len(errors) < total else f"asked {asked}"
    return [
        f"{system}: {what}, and none was answered. Nothing was stored",
        *(f"{count:,} failed with: {error}" for error, count in commonest),
        *filter(None, [advice_for(commonest[0][0])]),
        "--smoke 1 shows a request and its reply; --give-up-after 0 stores a run of errors",
    ]
