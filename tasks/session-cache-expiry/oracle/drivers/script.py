from sessions.cache import Cache


def run(capacity, ttl, script):
    """Play "put KEY VALUE", "get KEY", "at TIME" and "len"; return what was read."""
    now = 0
    cache = Cache(capacity, ttl, lambda: now)
    seen = []
    for step in script.split(", "):
        verb, *words = step.split()
        if verb == "at":
            now = float(words[0])
        elif verb == "put":
            cache.put(*words)
        else:
            seen.append(cache.get(*words) if verb == "get" else len(cache))
    return seen
