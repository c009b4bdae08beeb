"""Google Cloud's project and credentials, as the environment says."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from redhand.errors import RedhandError

if TYPE_CHECKING:
    from google.auth.credentials import Credentials


def project_of(environ: Mapping[str, str]) -> str:
    return needed(environ, "GOOGLE_CLOUD_PROJECT", "your Google Cloud project")


def credentials_of(environ: Mapping[str, str]) -> "Credentials | None":
    """None leaves the SDK to find the application's default credentials."""
    from google.oauth2.credentials import Credentials

    token = environ.get("GOOGLE_OAUTH_ACCESS_TOKEN")
    return Credentials(token) if token else None  # type: ignore[no-untyped-call]


def needed(environ: Mapping[str, str], name: str, meaning: str) -> str:
    if not environ.get(name, "").strip():
        raise RedhandError(f"{name} is not set", f"Set it to {meaning}.")
    return environ[name].strip()
