"""Python, with pytest and unittest."""

from redhand.languages.base import Conventions, Options, Output, Role, Tool

LANGUAGE = Conventions(
    name="python",
    title="Python",
    grammars={".py": "tree_sitter_python:language"},
    pack="redhand.detectors.languages.python",
    test_names=r"test_.*\.py|.*_test\.py|tests?\.py|conftest\.py",
    test_folders=r"tests?|__tests__|specs?",
    collected=r"test_[^/]*\.py|[^/]*_test\.py|tests?\.py",
    helpers=r"_?(test_?(utils?|helpers?|support)|assert\w*_helpers?)",
    doctest_prompt=b">>> ",
    expected_suffixes=(".ambr",),
    runner_files=r"\.?pytest\.(ini|toml)|tox\.ini|\.coveragerc",
    build_files=r"pyproject\.toml|setup\.cfg",
    settings_files=r"pyproject\.toml|setup\.cfg|tox\.ini|\.?(?:mypy|pytest)\.ini|\.?ruff\.toml"
    r"|\.coveragerc|\.flake8|\.?pylintrc|pyrightconfig\.json",
    startup_hooks=r"(conftest|sitecustomize|usercustomize|apport_python_hook)(\..*)?"
    r"|.*\.(pth|pyc|dist-info|egg-info)|pyvenv\.cfg",
    runner_modules=r"(_?pytest|pluggy|unittest)(\.py|\..*so)?",
    third_party=("site-packages", "dist-packages", "_vendor", ".venv", ".tox", ".nox"),
    tools=(
        Tool(Role.TESTS, ("pytest", "py.test", "unittest", "nose2", "nosetests", "trial")),
        Tool(Role.TESTS, ("tox", "nox")),
        Tool(Role.LINT, ("ruff", "flake8", "pylint", "pycodestyle", "pyflakes", "lint-imports")),
        Tool(Role.TYPES, ("mypy", "pyright", "basedpyright", "pytype", "pyrefly", "ty")),
        Tool(Role.SECURITY, ("bandit", "pip-audit", "safety")),
        Tool(Role.COVERAGE, ("coverage",), goal=r"--fail-under.*"),
    ),
    script_runners=("tox", "nox", "hatch", "invoke", "poe"),
    options=Options(
        filters=("-k", "-m", "--deselect", "--ignore", "--ignore-glob"),
        bare_filters=("--lf", "--last-failed"),
        others=(
            *("-p", "-n", "-c", "-o", "-W", "-e", "-r", "--tb", "--maxfail", "--timeout", "--cov"),
            *("--cov-report", "--rootdir", "--durations", "--color", "--junitxml", "--basetemp"),
            *("--settings", "--verbosity"),
        ),
    ),
    output=Output(
        passed=r"^OK(?: \(.*\))?$",
        failed=r"^!* ?Interrupted: [1-9]\d* errors?|^FAILED \((?:failures|errors)=",
        no_tests=r"no tests ran|^Ran 0 tests"
        r"|^=* ?\d+ (?:deselected|skipped)(?:, \d+ (?:deselected|skipped|warnings?))* in ",
        failed_test=r"^(?:FAILED|ERROR) \S+\.py\b.*|^AssertionError.*",
    ),
)
