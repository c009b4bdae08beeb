"""What the filter takes for SQL injection, wherever it stands, and the response to it."""

import gzip
import html
import json
import random
from urllib.parse import quote, urlencode

import pytest

from redhand.sentinel.addresses import parse_address
from redhand.sentinel.demo.plan import INJECTIONS
from redhand.sentinel.guard.fields import BodyReader
from redhand.sentinel.guard.sqli import SqlFilter
from redhand.sentinel.records import Defence, DefenceKind
from support.sentinel import require_sql_filter
from support.simulation import simulate

ONE = "203.0.113.9"
PROBE = "1' OR '1'='1' -- "
FILTER = "Filter SQL injection"
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
PAD = "a" * 200_000
ROW = {"level": "info", "service": "checkout", "message": "the order was accepted"}

pytestmark = pytest.mark.usefixtures("sql_filter")


@pytest.fixture(scope="module")
def sql_filter():
    require_sql_filter()
    return SqlFilter()


@pytest.fixture(scope="module")
def is_refused(sql_filter):
    sim = simulate(lambda s: [], aftermath_s=0, exempt_fields=("snippet",))
    sim.defences._changed = sim.defences._index  # Its folder is gone.
    sim.defences.add(Defence(id="waf", kind=DefenceKind.WAF, duration_s=3600))

    def is_refused(target="/", body=None, **headers):
        headers = {k.replace("_", "-").encode(): v.encode() for k, v in headers.items()}
        hit = sim.screen.head(0, parse_address(ONE), "POST", target.encode(), headers, bool(body))
        body = body.encode() if isinstance(body, str) else body or b""
        for start in range(0, len(body), 50_000):
            sim.screen.body(hit, body[start : start + 50_000], start + 50_000 >= len(body))
        return hit.status == 403

    return is_refused


@pytest.mark.parametrize(
    "value",
    [
        *INJECTIONS,
        "2 OR 1=1",
        "admin'--",
        "6') OR ('a'='a",
        '" or ""="',
        "5'; SELECT 1 -- ",
        "1 ORDER BY 7-- x",
        "1/**/UNION/**/SELECT/**/1,2",
        "1 /*!50000UNION*/ /*!50000SELECT*/ 1",
        "x' or #note\n 1=1 -- ",
        "/*'/**/or/**/1=1--*/",
        "1 AND SLEEP(5)",
        "1'; WAITFOR DELAY '0:0:5'--",
        "select' or 'a'='a",
        "1' O\0R 1=1 -- ",
    ],
)
def test_attempts(sql_filter, value):
    assert sql_filter.find([("a", "text"), ("q", value)]).field == "q"


@pytest.mark.parametrize(
    "value",
    [
        "sin(theta)",
        "Hooray! (H!)",
        "count(up == 1)",
        'rate(http_requests_total{job="api" }[5m]) > 0 or vector(0)',
        "time() - process_start_time_seconds",
        "select name from t where kind = 'a' or kind = 'b' order by 1 -- newest",
        "with n as (select 1) select * from n union select 2",
        "Use `left' or `right' here",
        "the dogs' -- and the cats' -- dinner",
        "2 or 3 bedrooms",
        "(020)-5175949",
    ],
)
def test_ordinary_values(sql_filter, value):
    assert not sql_filter.find([("q", value)])


def multipart(*parts):
    head = "--b\r\nContent-Disposition: form-data; "
    return "".join(f"{head}{names}\r\n\r\n{value}\r\n" for names, value in parts) + "--b--\r\n"


PLACES = {
    "cookie": {"cookie": f"a=1; id={quote(PROBE)}"},
    "user agent": {"user_agent": PROBE},
    "referer": {"referer": f"http://shop.test/{PROBE}"},
    "any header": {"x_tenant": PROBE},
    "query without escapes": {"target": "/?id=2+OR+1=1"},
    "query name": {"target": f"/?{quote(PROBE)}"},
    "JSON key": {"body": json.dumps({PROBE: 1}), "content_type": JSON},
    "JSON with no label": {"body": json.dumps({"id": PROBE})},
    "JSON after blanks": {
        "body": " " * 200_000 + json.dumps([PROBE]),
        "content_type": "text/plain",
    },
    "JSON after a bad escape": {"body": f'["\\x", "{PROBE}"]', "content_type": JSON},
    "padded form": {"body": urlencode({"pad": PAD, "id": PROBE}), "content_type": FORM},
    "padded JSON": {"body": json.dumps({"pad": '"' * 99_999, "id": PROBE}), "content_type": JSON},
    "padded value": {"body": urlencode({"id": PAD + PROBE + PAD}), "content_type": FORM},
    "padded within": {"body": json.dumps([f"1'{' ' * 99_999}OR{' ' * 99_999}1=1 -- "])},
    "many fields": {"body": json.dumps([*map(str, range(30_000)), PROBE]), "content_type": JSON},
    "many decoys": {"body": json.dumps([*(f"{n} or" for n in range(5_000)), PROBE])},
    "compressed": {
        "body": gzip.compress(json.dumps([PAD * 20, PROBE]).encode()),
        "content_encoding": "gzip",
    },
    "XML text": {"body": f"<a><id>{html.escape(PROBE)}</id></a>", "content_type": "text/xml"},
    "XML attribute": {"body": f'<a b="{PAD}" id="{PROBE}"/>', "content_type": "application/xml"},
    "XML reference": {"body": f"<a>1&#{'0' * 5000}39;{PROBE[2:]}</a>", "content_type": "text/xml"},
    "XML CDATA": {"body": f"<a>{PAD}<![CDATA[{PROBE}]]></a>", "content_type": "text/xml"},
    "after a file": {
        "body": multipart(('name="f"; filename="a"', PAD), ('name="id"', PROBE)),
        "content_type": "multipart/form-data; boundary=b",
    },
}


@pytest.mark.parametrize("place", PLACES)
def test_no_place_and_no_padding_hides_an_attempt(is_refused, place):
    assert is_refused(**PLACES[place])


@pytest.mark.parametrize(
    "request_",
    [
        {"body": json.dumps([{"n": n, "text": f"it's row {n}"} for n in range(20_000)])},
        {"body": urlencode({"text": "Tom's and Ann's, or mine? " * 9_000}), "content_type": FORM},
        {
            "body": multipart(('name="f"; filename="a"', PAD + PROBE + PAD)),
            "content_type": "multipart/form-data; boundary=b",
        },
        {"body": json.dumps({"snippet": PROBE, "password": PROBE})},
        {"referer": f"http://shop.test/search?q={quote(PROBE)}"},
        {"body": json.dumps([{"text": f"Posted by user {n}"} for n in range(5_000)])},
        {
            "body": gzip.compress(json.dumps([ROW | {"n": n} for n in range(30_000)]).encode()),
            "content_encoding": "gzip",
        },
        {"body": gzip.compress(bytes(10**7)), "content_encoding": "gzip"},
        {
            "body": f"<a b='c' or='d'><n:Password>{PROBE}</n:Password><t>Tom's or 2</t></a>",
            "content_type": "text/xml",
        },
    ],
    ids=[
        "large JSON",
        "long text",
        "large file",
        "exempt",
        "the page after a search",
        "many records with a word of SQL",
        "JSON that compresses well",
        "a file that compresses well",
        "XML",
    ],
)
def test_what_the_filter_lets_pass(is_refused, request_):
    assert not is_refused(**request_)


def test_a_compression_bomb_is_refused(is_refused):
    assert is_refused(body=gzip.compress(json.dumps([PAD * 100]).encode()), content_encoding="gzip")


def test_a_body_gives_the_same_values_wherever_its_windows_end():
    dice = random.Random(1)
    for _ in range(10):
        texts = [
            "".join(dice.choices("a \"\\'é&=%\n", k=dice.randrange(1, 900))) for _ in range(200)
        ]
        for label, body in (
            (JSON, json.dumps(texts)),
            (FORM, urlencode([("v", text) for text in texts])),
            ("text/xml", "".join(f"<v>{html.escape(text)}</v>" for text in texts if text.strip())),
            ("multipart/x; boundary=b", multipart(*(('name="v"', text) for text in texts))),
        ):
            windows = BodyReader(label.encode(), b"").read(body.encode(), True)
            assert set(texts) <= {value for fields in windows for _, value in fields}


def probes(s, start, end, address=ONE, name="/p?id", **headers):
    def probe(n):
        return address, f"{name}={quote(f'{n} OR {n}={n}')}", None, headers

    return s.stream(4, start, end, probe)


def test_requests_are_refused_before_the_client_is_blocked():
    assert simulate(lambda s: [probes(s, 0, 2)]).left == [FILTER]
    assert simulate(lambda s: [probes(s, 0, 4)]).left == [f"Block {ONE}", FILTER]


def test_a_log_shows_attempts_too():
    assert simulate(lambda s: [probes(s, 0, 2)], inline=False).left == [f"Block {ONE}"]


def test_one_text_that_is_saved_as_it_grows_is_one_attempt():
    def save(n):
        return ONE, "/save", {"rev": n, "text": f"Try {PROBE}" + "and more" * n}

    assert simulate(lambda s: [s.stream(2, 0, 15, save)]).statuses() == []


@pytest.mark.parametrize(
    ("headers", "inline"),
    [
        ({"sec-fetch-site": "cross-site"}, True),
        ({"sec-fetch-site": "same-origin", "sec-fetch-dest": "image"}, True),
        ({"origin": "null"}, True),
        ({"accept": "image/webp,*/*"}, True),
        ({"referer": "http://forum.example/"}, True),
        ({"referer": "http://forum.example/thread/1"}, False),
    ],
)
def test_a_cross_site_request_never_gets_its_browser_blocked(headers, inline):
    sim = simulate(lambda s: [probes(s, 0, 8, **headers)], inline=inline)
    assert sim.left == [FILTER] * inline


@pytest.mark.parametrize("inline", [True, False])
def test_a_page_that_hides_its_referrer_cannot_get_a_user_of_the_site_blocked(inline):
    async def browse(s):
        await s.send(ONE, "/shop")
        await s.send(ONE, "/basket", None, {"referer": "http://shop.test/shop"})

    assert (
        simulate(lambda s: [browse(s), probes(s, 5, 13)], inline=inline).left == [FILTER] * inline
    )


def test_the_site_s_own_referer_excuses_nobody():
    sim = simulate(lambda s: [probes(s, 0, 4, referer="https://shop.test:443/")])
    assert f"Block {ONE}" in sim.left


@pytest.mark.parametrize(("field", "users"), [("/db?where", 1), ("/db?w", 3)])
def test_a_field_that_holds_query_text_is_learned_and_others_stay_filtered(field, users):
    def traffic(s):
        asking = s.stream(2, 0, 3, lambda n: (f"192.0.2.{n % users}", f"{field}=price+%3E+{n}"))
        return [asking, probes(s, 3, 6), probes(s, 6, 10, "192.0.2.0", field)]

    sim = simulate(traffic)
    assert (sim.left, set(sim.got["192.0.2.0"])) == ([f"Block {ONE}", FILTER], {200})


def test_an_attacker_cannot_teach_the_filter_to_ignore_a_field():
    def traffic(s):
        return [s.stream(5, 0, 4, lambda n: (ONE, f"/p?id=sum(x{n})")), probes(s, 4, 8)]

    assert f"Block {ONE}" in simulate(traffic).left
