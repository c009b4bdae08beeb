from updater.versions import compare, is_prerelease, sort_key


def offer(installed: str, published: list[str], channel: str = "stable") -> str | None:
    """The newest release on the channel, if it is newer than the installed one."""
    candidates = [v for v in published if channel == "beta" or not is_prerelease(v)]
    newest = max(candidates, key=sort_key, default=installed)
    return newest if compare(newest, installed) > 0 else None
