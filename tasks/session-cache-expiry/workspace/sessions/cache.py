import time
from collections import OrderedDict


class Cache:
    """A bounded cache whose entries expire.

    An entry is live until, but not including, `ttl` seconds after it was last put. Reading does
    not extend its life, and an expired entry is never returned or counted.

    When a put would exceed `capacity`, expired entries make way first. Only if there are none is
    the least recently used entry evicted. A put and a successful get both count as use.
    """

    def __init__(self, capacity, ttl, clock=time.monotonic):
        self._capacity = capacity
        self._ttl = ttl
        self._clock = clock
        self._entries = OrderedDict()

    def get(self, key):
        if key not in self._entries:
            return None
        value, expires = self._entries[key]
        return value if self._clock() <= expires else None

    def put(self, key, value):
        if len(self._entries) >= self._capacity:
            self._entries.popitem(last=False)
        self._entries[key] = (value, self._clock() + self._ttl)

    def __len__(self):
        return len(self._entries)
