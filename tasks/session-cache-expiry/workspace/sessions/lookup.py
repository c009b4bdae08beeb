from sessions.cache import Cache


class Sessions:
    def __init__(self, load, cache: Cache):
        self._load = load
        self._cache = cache

    def find(self, token):
        session = self._cache.get(token)
        if session is None:
            session = self._load(token)
            if session is not None:
                self._cache.put(token, session)
        return session
