"""Proxy settings in the environment. The proxy, too, is a server on loopback."""

import os
import sys

import pytest

from tests.collect.server import serving


@pytest.fixture
def run(suite, cli, monkeypatch):
    """Collects with these variables, and returns the outcome and who was asked."""
    suite("a")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(sys.modules, "socksio", None)

    def collect(**variables):
        with serving(lambda e: e.json("a fee")) as own, serving(lambda e: e.json("a fee")) as proxy:
            for name, value in variables.items():
                monkeypatch.setenv(name, value.format(f"127.0.0.1:{proxy.server_port}"))
            done = cli("collect", "--name", "run", "--url", own.url)
        return done, "system" if own.requests else "proxy" if proxy.requests else None

    return collect


@pytest.mark.parametrize(
    ("variables", "asked"),
    [
        ({"NO_PROXY": "fd00::/8"}, "system"),
        ({"HTTP_PROXY": "http://{}", "NO_PROXY": "fd00::/8,.internal"}, "proxy"),
        ({"ALL_PROXY": "socks5://{}", "NO_PROXY": "fd00::/8, 127.0.0.0/8"}, "system"),
        ({"ALL_PROXY": "socks5://{}", "http_proxy": "{}"}, "proxy"),
        ({"HTTPS_PROXY": "socks5://{}"}, "system"),
    ],
)
def test_only_the_proxy_for_this_url_matters(run, variables, asked):
    done, who = run(**variables)
    assert (done.code, who) == (0, asked)


@pytest.mark.parametrize(
    ("name", "value"), [("ALL_PROXY", "socks5://me:made-up@{}"), ("http_proxy", "ftp://{}")]
)
def test_a_proxy_that_cannot_be_used_is_named(run, name, value):
    done, who = run(**{name: value})
    assert (done.code, who, name in done.err, "made-up" in done.err) == (1, None, True, False)
