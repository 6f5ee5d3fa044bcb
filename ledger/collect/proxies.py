"""Which proxy the environment names for a URL.

httpx would set up every proxy and parse every exception, and fail on one that this URL never uses.
"""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx


def proxy_for(url: httpx.URL) -> tuple[str, str | None]:
    """Returns the name of the variable that applies, and the proxy's URL or None."""
    proxies = getproxies()
    scheme = url.scheme if proxies.get(url.scheme) else "all"
    exceptions = proxies.get("no", "").lower().replace(",", " ").split()
    if not (proxy := proxies.get(scheme)) or any(_covers(entry, url) for entry in exceptions):
        return "", None
    variable = f"{scheme}_proxy"
    variable = variable if os.environ.get(variable) else variable.upper()
    return variable, proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, url: httpx.URL) -> bool:
    """An entry of NO_PROXY is `*`, an address or network, or a domain with an optional port."""
    entry = entry.removeprefix(f"{url.scheme}://").removeprefix("all://")
    entry = entry.removesuffix(f":{url.port}")
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.strip("[]"), strict=False)
    return entry == "*" or f".{url.host}".endswith("." + entry.lstrip("*."))
