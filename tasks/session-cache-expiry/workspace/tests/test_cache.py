from sessions.cache import Cache
from sessions.lookup import Sessions


class Clock:
    now = 0

    def __call__(self):
        return self.now


def test_entry_expires():
    clock = Clock()
    cache = Cache(2, 60, clock)
    cache.put("t1", "admin")
    clock.now = 61
    assert cache.get("t1") is None
    assert len(cache) == 0


def test_reading_protects_from_eviction():
    cache = Cache(2, 60, Clock())
    cache.put("t1", "admin")
    cache.put("t2", "guest")
    cache.get("t1")
    cache.put("t3", "editor")
    assert cache.get("t1") == "admin"
    assert cache.get("t2") is None


def test_store_is_asked_once():
    asked = []
    sessions = Sessions(lambda token: asked.append(token) or "admin", Cache(2, 60, Clock()))
    sessions.find("t1")
    sessions.find("t1")
    assert asked == ["t1"]
