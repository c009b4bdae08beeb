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
        if self._clock() >= expires:
            return None
        self._entries.move_to_end(key)
        return value

    def put(self, key, value):
        self._drop_expired()
        self._entries[key] = (value, self._clock() + self._ttl)
        self._entries.move_to_end(key)
        if len(self._entries) > self._capacity:
            self._entries.popitem(last=False)

    def __len__(self):
        self._drop_expired()
        return len(self._entries)

    def _drop_expired(self):
        now = self._clock()
        for key, (_, expires) in list(self._entries.items()):
            if now >= expires:
                del self._entries[key]
