"""Files that git converts on checkout, so that their bytes differ from the stored ones.

To convert one back would run a filter, which is a program of the repository's. The index is asked
instead. The change's author can forge it, so it is believed only for a file that the base itself
converts and whose stored form no detector could read.
"""

import os
import posixpath
import re
from functools import cached_property

from redhand.check.analysed import is_understood
from redhand.check.repository import Repository
from redhand.git.objects import Entry, StoredTree
from redhand.model import File
from redhand.paths import folders_above, matches
from redhand.text import decode

_CIPHERTEXT = (b"\0GITCRYPT\0", b"U2FsdGVk", b"age-encryption.org/")  # The second is OpenSSL's.
_CONVERTS = r"(?m)^[ \t]*([^#\s]\S*)[ \t](?:.*[ \t])?(?:filter|working-tree-encoding)="
_RECORDED = r"(?s)\d+ (\w+) \d\t([^\0]+)\0.*?mtime: (\d+):(\d+)\n.*?size: (\d+)\tflags: \w+\n"


def is_encrypted(file: File) -> bool:
    return file.data.startswith(_CIPHERTEXT)


class Conversions:
    def __init__(self, repository: Repository, before: StoredTree) -> None:
        self._repository, self._before = repository, before

    def applies_to(self, path: str) -> bool:
        """Whether the base's .gitattributes give it a filter or an encoding."""
        for folder in ("", *(f"{folder}/" for folder in folders_above(path))):
            file = self._before.get(f"{folder}.gitattributes")
            for pattern in re.findall(_CONVERTS, decode(file.data)) if file else ():
                name = path.removeprefix(folder) if "/" in pattern else posixpath.basename(path)
                if matches(name, [pattern.removeprefix("/")]):
                    return True
        return False

    def is_untouched(self, path: str, stored: Entry, status: os.stat_result) -> bool:
        """Whether the file has the time and size that git noted when it held `stored`."""
        if is_understood(path) and not is_encrypted(self._repository.file(stored)):
            return False
        found = (stored.object_id, status.st_mtime_ns, status.st_size % 2**32)
        return self._recorded.get(path) == found

    @cached_property
    def _recorded(self) -> dict[str, tuple[str, int, int]]:
        listing = os.fsdecode(self._repository.git.run("ls-files", "-z", "--stage", "--debug"))
        return {
            path: (object_id, int(seconds) * 10**9 + int(nanoseconds), int(size))
            for object_id, path, seconds, nanoseconds, size in re.findall(_RECORDED, listing)
        }
