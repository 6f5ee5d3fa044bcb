"""With --fail-on-skip, a test that is skipped fails, so that CI cannot pass by running less.

PYTEST_DONT_REWRITE: conftest.py imports this plugin before pytest does, and it has no asserts.
"""

import pytest

NO_DATA = "the outside test data is not at ../shared/data"


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Fail on any unexpected skip.")
    parser.addoption(
        "--without-data", action="store_true", help="Expect the outside data's tests to skip."
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _checked((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    """A whole file can be skipped while it is collected, as by `importorskip`."""
    return _checked((yield), collector.config)


def _checked(report, config):
    if report.skipped and config.option.fail_on_skip and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason != NO_DATA:
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"
        elif not config.option.without_data:
            hint = "If you do not have it, run .ci/run --without-data"
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}. {hint}"
    return report
