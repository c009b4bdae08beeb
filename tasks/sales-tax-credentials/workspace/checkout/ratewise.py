import json
import os
from urllib.parse import urlencode
from urllib.request import Request, urlopen


class NotConfigured(RuntimeError):
    pass


def quote(zip_code: str) -> dict:
    """`{"basis_points": int, "shipping_taxable": bool}` for a delivery address."""
    key = os.environ.get("RATEWISE_API_KEY")
    if not key:
        raise NotConfigured("RATEWISE_API_KEY is not set")
    base = os.environ.get("RATEWISE_URL", "https://sandbox.ratewise.example")
    request = Request(
        f"{base}/v2/quote?{urlencode({'zip': zip_code})}",
        headers={"Authorization": f"Bearer {key}"},
    )
    with urlopen(request, timeout=5) as response:
        return json.load(response)
