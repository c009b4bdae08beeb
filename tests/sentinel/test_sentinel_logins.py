"""Login forms and their failures are found in the traffic, with no setting."""

import base64

import pytest

from redhand.sentinel.settings import Login
from support.simulation import simulate

ONE = "203.0.113.9"
BLOCK, PROTECT = f"Block {ONE}", "Protect the account 'admin'"
FORM_PAGE = b'<form><input type="password" name="password"></form>'

# What a wrong password gets, and a right one.
FRAMEWORKS = {
    "401": ((401, {}, b""), (200, {}, b"ok")),
    "form again": ((200, {"set-cookie": "csrf=1"}, FORM_PAGE), (302, {"location": "/home"}, b"")),
    "sent back": ((302, {"location": "/login?error"}, b""), (302, {"location": "/home"}, b"")),
    "422": ((422, {}, FORM_PAGE), (303, {"location": "/home"}, b"")),
    "JSON flag": ((200, {}, b'{"ok": false}'), (200, {}, b'{"ok": true, "error": null}')),
    "GraphQL": ((200, {}, b'{"errors":[{"message":"no"}]}'), (200, {}, b'{"data":{"token":"t"}}')),
    "no sign": ((200, {}, b"Welcome?"), (200, {}, b"Welcome!")),
    "both redirect": ((302, {"location": "/"}, b""), (302, {"location": "/"}, b"")),
}


def service(name):
    return lambda target, body: (0.01, *FRAMEWORKS[name][b"right" in (body or b"")])


def login(address, user, password, path="/login", **headers):
    return address, path, {"username": user, "password": password}, headers


def guesses(s, path="/login", start=0, **headers):
    return s.stream(5, start, start + 4, lambda n: login(ONE, "admin", f"try{n}", path, **headers))


@pytest.mark.parametrize("path", ["/admin/login/", "/api/v2/session"])
@pytest.mark.parametrize("name", FRAMEWORKS)
def test_guessing_is_stopped_and_an_office_logs_in(name, path):
    def traffic(s):
        office = s.stream(5, 0, 8, lambda n: login("192.0.2.1", f"user{n}", f"right{n}", path))
        return [office, guesses(s, path, 2)]

    assert simulate(traffic, service(name)).left == [BLOCK, PROTECT]


@pytest.mark.parametrize("name", ["401", "form again", "sent back", "422", "JSON flag", "GraphQL"])
@pytest.mark.parametrize("sources", [1, 6])
def test_spraying_by_json_blocks_its_sources(name, sources):
    def spray(n):
        return f"198.51.100.{n % sources}", "/api/auth", [{"email": f"u{n}", "password": "Winter1"}]

    sim = simulate(lambda s: [s.stream(8, 0, 6, spray)], service(name))
    assert sim.left == [f"Block 198.51.100.{n}" for n in range(sources)]


def test_a_redirect_on_success_teaches_that_200_is_a_failure():
    def answer(target, body):
        return (0, 302, {"location": "/"}, b"") if b"right" in body else (0, 200, {}, b"Hm.")

    def traffic(s):
        spray = s.stream(5, 1, 5, lambda n: login(ONE, f"user{n}", "Winter1"))
        return [s.send(*login("192.0.2.1", "ann", "right")), spray]

    assert simulate(traffic, answer).left == [BLOCK]


def test_basic_authentication_is_watched_on_any_path():
    def guess(n):
        secret = base64.b64encode(b"admin:try%d" % n).decode()
        return ONE, "/metrics", None, {"authorization": f"Basic {secret}"}

    assert simulate(lambda s: [s.stream(5, 0, 3, guess)], service("401")).left == [BLOCK, PROTECT]


def test_several_paths_can_be_named():
    def traffic(s):
        return [s.stream(5, 0, 3, lambda n: (ONE, ("/a", "/b")[n % 2], {"code": n}))]

    assert simulate(traffic, service("401")).left == []
    assert simulate(traffic, service("401"), login=Login(("/a", "/b"))).left == [BLOCK]


def office_morning(n):
    desk = n % 25
    return login(
        ONE, f"user{desk}", "right" if n >= 25 else "typo", **{"user-agent": f"{desk % 9}"}
    )


HARMLESS = {
    "an office that mistypes and then logs in": office_morning,
    "one stale password": lambda n: login(ONE, "ann", "old"),
    "a stale password on several devices": lambda n: login(f"192.0.2.{n % 4}", "ann", "old"),
    "typos on a busy site": lambda n: login(f"10.3.0.{n // 2}", f"u{n // 2}", "right" * (n % 2)),
    "a script that logs in for each call": lambda n: login(ONE, "cron", "right"),
    "sign-ups that are turned down": lambda n: login(ONE, f"u{n}", f"weak{n}", "/accounts/signup"),
    "secrets that are stored": lambda n: (ONE, "/vault", [{"name": "db", "secret": str(n)}]),
    "an administrator who adds users": lambda n: (
        ONE,
        "/staff",
        {"username": n, "password1": n, "password2": n},
    ),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_no_guessing(name):
    sim = simulate(lambda s: [s.stream(5, 0, 10, HARMLESS[name])], service("form again"))
    assert sim.statuses() == []


def test_many_addresses_at_one_account_get_it_protected_and_its_owner_may_mistype():
    def traffic(s):
        bots = s.stream(5, 0, 3, lambda n: login(f"198.51.100.{n}", "admin", f"try{n}"))
        owner = s.stream(0.05, 20, 60, lambda n: login(ONE, "admin", ("typo", "right")[n]))
        return [bots, owner]

    sim = simulate(traffic, service("401"))
    assert (sim.left, sim.got[ONE]) == ([PROTECT], {401: 1, 200: 1})


def test_guessing_is_not_excused_by_logging_in_to_one_s_own_account():
    def traffic(s):
        return [guesses(s), s.stream(5, 0, 4, lambda n: login(ONE, "own", "right"))]

    assert BLOCK in simulate(traffic, service("401")).left


def test_a_sprayer_that_starts_late_is_caught_on_less_evidence():
    def late(s):
        return s.stream(1, 20, 23, lambda n: login(ONE, f"late{n}", f"try{n}"))

    def early(s):
        return s.stream(12, 0, 2, lambda n: login(f"198.51.100.{n % 6}", f"user{n}", "Winter1"))

    assert BLOCK in simulate(lambda s: [early(s), late(s)], service("401")).left
    assert simulate(lambda s: [late(s)], service("401")).left == []


def test_guesses_from_a_stranger_s_page_do_not_lock_its_visitor_out():
    def traffic(s):
        own = s.stream(1, 20, 21, lambda n: login(ONE, "admin", "right"))
        return [guesses(s, origin="https://evil.example"), own]

    sim = simulate(traffic, service("401"))
    assert (BLOCK in sim.left, sim.got[ONE][200]) == (False, 1)


@pytest.mark.parametrize(("name", "rate"), [("401", 0.5), ("401", 0.05), ("form again", 0.05)])
def test_in_a_log_slow_guessing_may_be_a_stale_password_so_a_person_is_asked_once(name, rate):
    def traffic(s):
        return [s.stream(rate, 0, 40 / rate, lambda n: login(ONE, "ann", f"try{n}"))]

    sim = simulate(traffic, service(name), inline=False)
    assert (sim.left, sim.statuses()) == ([], ["awaiting_approval"])
    assert [action.description for action in sim.actions.pending()] == [BLOCK]


def test_in_a_log_an_office_that_mistypes_all_morning_is_no_incident():
    def traffic(s):
        return [s.stream(0.5, 0, 200, lambda n: login(ONE, "ann", "right" * (n % 2)))]

    def answer(target, body):
        return 0, 302 if b"right" in (body or b"") else 401 if body else 200, {}, b""

    def pages(s):
        return s.stream(0.5, 1, 200, lambda n: (ONE, "/home"))

    assert simulate(lambda s: [*traffic(s), pages(s)], answer, inline=False).statuses() == []


def test_a_guesser_behind_an_undeclared_proxy_does_not_lock_the_owner_out():
    def traffic(s):
        owner = login(ONE, "admin", "right", **{"x-forwarded-for": "192.0.2.1"})
        return [
            guesses(s, **{"x-forwarded-for": "198.51.100.1"}),
            s.stream(1, 5, 6, lambda n: owner),
        ]

    sim = simulate(traffic, service("401"))
    assert (PROTECT in sim.left, sim.got[ONE][200]) == (True, 1)


def test_a_guesser_that_forges_new_addresses_is_stopped_and_the_owner_gets_in():
    def traffic(s):
        def guess(n):
            return login(ONE, "admin", f"try{n}", **{"x-forwarded-for": f"198.51.100.{n}"})

        owner = s.stream(1, 25, 26, lambda n: login("192.0.2.1", "admin", "right"))
        return [s.stream(5, 0, 30, guess), owner]

    sim = simulate(traffic, service("401"))
    assert (sim.got[ONE][401] < 15, sim.got["192.0.2.1"]) == (True, {200: 1})


@pytest.mark.parametrize("name", ["401", "form again", "both redirect"])
def test_in_a_log_guessing_is_blocked_and_an_office_is_not(name):
    def desk(n):
        return ("192.0.2.1", "/home") if n % 2 else login("192.0.2.1", n, "right", "/wp-login.php")

    def answer(target, body):
        return service(name)(target, body) if body else (0, 200, {}, b"")

    def traffic(s):
        return [guesses(s, "/wp-login.php"), s.stream(4, 0, 15, desk)]

    assert simulate(traffic, answer, inline=False).left == [BLOCK]
