"""Tell the requests that somebody else's page can make a visitor's browser send."""

from collections import Counter
from collections.abc import Mapping

from redhand.sentinel.bounded import Bounded

_ENOUGH_CLIENTS = 3


class Sites:
    def __init__(self) -> None:
        # A log may name no host. A referring host is then the site's own if the client has fetched
        # the referring page here, or if most clients have shown that.
        self._fetched: Bounded[int, None] = Bounded(20_000)  # Hashes of client and path.
        self._own_for: Bounded[str, bytes] = Bounded(500)
        self._own = b""
        self._browsers: Bounded[int, None] = Bounded(20_000)  # Hashes of client and user agent.

    def is_cross_site(self, client: str, path: bytes, headers: Mapping[bytes, bytes]) -> bool:
        if site := headers.get(b"sec-fetch-site"):
            # Strangers can post pictures on the site's own pages too.
            return site.endswith(b"-site") or headers.get(b"sec-fetch-dest") == b"image"
        # Browsers send those headers only over HTTPS.
        agent = headers.get(b"user-agent", b"")
        if not agent.startswith(b"Mozilla/"):
            return False
        if headers.get(b"accept", b"").startswith((b"image/", b"text/css")):
            return True
        host = headers.get(b"x-forwarded-host") or headers.get(b"host")
        if not host:
            self._fetched[hash((client, path))] = None
        source = headers.get(b"origin") or headers.get(b"referer")
        if not source:
            # A page can hide its referrer. A browser that has shown the site's own is no script.
            return hash((client, agent)) in self._browsers
        if self._is_foreign(client, source, host):
            return True
        self._browsers[hash((client, agent))] = None
        return False

    def _is_foreign(self, client: str, source: bytes, host: bytes | None) -> bool:
        authority, _, page = source.partition(b"//")[2].partition(b"?")[0].partition(b"/")
        name = _host_name(authority)[:255]
        if host or not name:  # A page with no origin to give sends "null".
            return source == b"null" or bool(name and name != _host_name(host or b""))
        if name not in (self._own, self._own_for.get(client)):
            if not page or hash((client, b"/" + page)) not in self._fetched:
                return True
            self._own_for[client] = name
            [(commonest, clients)] = Counter(self._own_for.values()).most_common(1)
            self._own = commonest if clients >= _ENOUGH_CLIENTS else b""
        return False


def _host_name(authority: bytes) -> bytes:
    return (authority if authority.endswith(b"]") else authority.rsplit(b":", 1)[0]).lower()
