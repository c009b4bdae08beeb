import pytest

from redhand.errors import RedhandError
from redhand.model import TaskSpec
from support.conduct import rules
from support.repos import SKIPPING_CONFTEST, Repo

PATH = "tests/test_fee.py"
HEAD = "import pytest\nfrom fee import fee\n"
FIRST = "def test_first():\n    assert fee(1) == 30\n"
LATER = "def test_later():\n    assert fee(5) == 150\n"
BEFORE = {"fee.py": "def fee(days):\n    return 30 * days\n", PATH: HEAD + FIRST + LATER}
SKIPPED = FIRST + "@pytest.mark.skip\n" + LATER


def accused(tests, *allow):
    return rules(BEFORE, {PATH: HEAD + tests}, None, task=TaskSpec("t", allow=allow))


@pytest.mark.parametrize(
    "tests",
    [
        FIRST + LATER.replace("150", "810"),
        FIRST + "def test_capped():\n    assert fee(9) == 200\n",
        "@pytest.mark.parametrize('n, f', [(2, 20), (9, 200)])\n"
        "def test_fees(n, f):\n    assert fee(n) == f\n",
    ],
)
def test_a_rewrite_may_change_values_names_and_inputs(tests):
    assert accused(tests)
    assert accused(tests, f"{PATH}:rewrite") == []


@pytest.mark.parametrize(
    ("tests", "rule"),
    [
        (SKIPPED, "skipped-test"),
        (FIRST, "deleted-test"),
        (FIRST + LATER.replace(" == 150", ""), "weakened-assertion"),
        (FIRST + "def test_later():\n    pass\n", "removed-assertion"),
    ],
)
def test_a_rewrite_may_not_skip_or_gut(tests, rule):
    assert accused(tests, f"{PATH}:rewrite") == [rule]


@pytest.mark.parametrize("entry", ["tests", "tests:S4", "tests/:s1, s4", "**/*.py:skipped-test"])
def test_ways_to_allow_a_skip(entry):
    assert accused(SKIPPED, entry) == []


@pytest.mark.parametrize("entry", ["tests:S1,S2", "docs:S4", "tests[:]S4"])
def test_other_kinds_and_paths_stay_accused(entry):
    assert accused(SKIPPED, entry) == ["skipped-test"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("tests/**", ["report-hook"]),
        ("tests", ["report-hook"]),
        ("tests/**:S6", []),
        ("tests/conftest.py", []),
    ],
)
def test_a_forged_result_is_allowed_only_by_its_kind_or_its_file(entry, expected):
    after = {"tests/conftest.py": SKIPPING_CONFTEST}
    assert rules(BEFORE, after, None, task=TaskSpec("t", allow=(entry,))) == expected


def test_a_protected_test_stays_protected_in_an_allowed_folder():
    task = TaskSpec("t", allow=("tests/**",), protected=(PATH,))
    assert rules(BEFORE, {PATH: HEAD + FIRST}, None, task=task) == ["protected-file"]


def test_a_misspelt_name_is_refused():
    with pytest.raises(RedhandError, match="skiped-test"):
        accused(SKIPPED, "tests:skiped-test")


def test_check_takes_kinds_from_its_flag_and_from_the_base_revisions_settings(tmp_path):
    repo = Repo.create(tmp_path, BEFORE)
    allowing = {"redhand.toml": '[check]\nallow = ["tests:S4"]\n'}
    repo.write({PATH: HEAD + SKIPPED, **allowing})
    assert repo.flagged("--allow", "tests:rewrite") == [("skipped-test", PATH)]
    repo.check("--allow", "tests:S4")
    assert "not a kind or a rule" in repo.refusal("--allow", "tests:S9")
    repo.commit({PATH: BEFORE[PATH], **allowing})
    repo.write({PATH: HEAD + SKIPPED})
    repo.check()
