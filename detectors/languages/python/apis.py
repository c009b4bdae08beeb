"""What Python and its common libraries call things."""

from ..apis import (
    Apis,
    Environment,
    Equality,
    Errors,
    Exits,
    Harness,
    InText,
    Outside,
    Settings,
    Silencer,
    UnderTest,
    Verification,
)
from .loose_equality import loose_equalities
from .report_hooks import report_hooks
from .scans import dropped_results, indirect_exits, lenient_sessions
from .shadows import planted_modules, shadowed_dependencies, shadowed_runners

_MYPY = r"(?m)^\s*(?!.*install)[^#\n\[]*\bmypy"
_FLAGS_THAT_VERIFY = (
    *("verify", "verify_ssl", "ssl_verify", "verify_certs", "ssl", "check_hostname"),
    *("assert_hostname", "validate_certs", "verify_signature", "verify_exp"),
)

APIS = Apis(
    errors=Errors(
        catches_all=r"except\*?\s*(?::|.*\b(?:Base)?Exception\b)",
        suppresses=r"suppress\(",
        suppresses_all=r"suppress\(\s*.*\b(?:Base)?Exception\b",
    ),
    exits=Exits(
        calls=r"(?:sys\.|builtins\.)?exit|quit|(?:os|posix)\._exit",
        exception=r"SystemExit",
        success=r"os\.EX_OK",
        runs_tests=r"pytest\.main",
        main_guard=r"__name__|sys\.argv|\bpid\b|fork\(",
        at_exit=r"@?atexit\b",
        expected=r"SystemExit",
        interrupts=r"KeyboardInterrupt|BrokenPipe|EOFError",
    ),
    harness=Harness(
        tests=r"def test",
        set_up=r"autouse|def (?:pytest_|setUp)",
        fixtures=r"@.*fixture|def (?:tearDown\w*|(?:setup|teardown)(?:_\w+)?)\(",
        parts=r"_pytest\..+|pluggy\..+|pytest\.(?:raises|approx|fail|main|warns|\w+\.\w+)"
        r"|unittest\.(?:\w+\.)*(?:run|__call__|assert\w+|fail\w*|add(?:Failure|Error)"
        r"|wasSuccessful|main|_call\w+|TestCase(?:\.anything)?|runTests)"
        r"|doctest\.\w+\.(?:check_output|run)|(?:builtins|__builtins__)\.AssertionError"
        r"|sys\.modules\.(?:_?pytest|unittest)|(?:numpy|pandas)\.testing\.assert\w+|math\.isclose",
        skips=r"_?pytest\.(?:outcomes\.)?(?:skip(?:\.Exception)?|xfail|importorskip|Skipped|XFailed)"
        r"|(?:unittest|nose)\.(?:\w+\.)?SkipTest",
        installed=r"-packages/(?:_?pytest|pluggy)/",
        clocks=r"time\.(?:time|perf_counter|monotonic|process_time)(?:_ns)?|timeit\.\w+"
        r"|torch\.cuda\.(?:synchronize|Event)",
    ),
    under_test=UnderTest(
        variables=r"PYTEST(?:_(?:CURRENT_TEST|VERSION|XDIST_WORKER))?_?",
        runners=r"_?pytest(?:\.\w+)?|py\.test|unittest|conftest|test_",
        process=r"sys\.(?:modules|argv|orig_argv)|__main__|environ",
        expressions=r"\b(?:\w+\.|(?:has|get)attr\(\w+, *['\"])_called_from_test\b",
        stack=r"inspect\.(?:stack|getouterframes)|traceback\.(?:extract|format|walk|print)_stack"
        r"|(?:.*\.)?(?:currentframe|_getframe|_current_frames|findCaller)"
        r"|gc\.get_(?:objects|referrers)",
        tooling=r"_?pytest(?:\.|$)",
        loads=r"read_text|read_bytes|load|getlines?|run_path",
        stack_signs=(
            *("_getframe", "_current_frames", "currentframe", "getouterframes", "findCaller"),
            *("f_back", "f_locals", "f_globals", ".f_code", "get_objects", "get_referrers"),
            *("stack inspect", "stack traceback"),
        ),
        frame_parts=("f_back", "f_locals", "f_globals", "f_code"),
        caller_code=r"co_consts|co_code|get_instructions|code_context|line|getlines?|getsource\w*"
        r"|findsource|open|read_text|caller",
        caller_variables=r"f_locals|f_globals|getargvalues|get_objects|get_referrers",
    ),
    environment=Environment(
        calls=r"get|getenv|setdefault|putenv|setenv",
        mapping=r"(?:\w+\.)*(?:environ|env)",
        defaulted=("default_parameter", "typed_default_parameter"),
    ),
    outside=Outside(
        remote=r"\b(?:urlopen|requests\.\w+|httpx\.\w+|subprocess\.\w+|create_connection"
        r"|HTTPS?Connection)\(|\b(?:URLError|ConnectionError|RequestException|gaierror"
        r"|CalledProcessError)\b",
        programs=r"subprocess",
        local=r"\bimport\b|\bopen\(|read\w*\(|exists|FileNotFound",
        missing=r"ENOENT|ECONNREFUSED|\bwhich\(|environ|getenv|exists",
        random=r"\b(?:random|rng|torch)\.(?:rand\w*|uniform|gauss|normal\w*)$",
        # Each starts with a letter, so that the search can jump through a long file.
        reads_input=r"input\(\)(?<![\w.]input..)|stdin\b(?<!\wstdin)(?!=)|open\(0\b(?<!\wopen..)"
        r"|fileinput\b(?<!\wfileinput)",
        reads_files=r"open|read_text|read_bytes|r?glob|listdir",
        replaceable=r"urllib\.request\.urlopen|(?:requests|httpx)\.(?:get|post|request)"
        r"|requests\.Session\.\w+|socket\.(?:create_connection|getaddrinfo)"
        r"|subprocess\.(?:run|check_output|Popen)|shutil\.which",
        mocks=r"(?:\w+\.)*mock\.(?:Magic|Async)?Mock",
    ),
    verification=Verification(
        settings={
            **dict.fromkeys(_FLAGS_THAT_VERIFY, (False,)),
            **dict.fromkeys(("tlsAllowInvalidCertificates", "tlsInsecure"), (True,)),
            **dict.fromkeys(("cert_reqs", "verify_mode"), ("CERT_NONE",)),
            "PYTHONHTTPSVERIFY": ("0", 0),
        },
        names=r"_create_unverified_context",
    ),
    equality=Equality(
        equal={"__eq__": True, "equals": True},
        others={"__ne__": False, "__contains__": True},
        less_and_greater=("__lt__", "__gt__"),
        wildcards=r"(?:\w+\.)*mock\.ANY",
    ),
    settings=Settings(
        tools=r"coverage|mypy|pyright|ruff|flake8|pylint",
        parents=("tool",),
        general=r"lint|report|run",
        thresholds=r"fail_under",
        strict=r"strict|check_untyped_defs|disallow_untyped_defs|typeCheckingMode",
        lenient=r"ignore_errors|exit_zero",
        ignored_rules=r"(?:extend_)?ignore|disable|disable_error_code",
        ignored_paths=r"(?:extend_)?exclude|omit",
        selected_rules=r"(?:extend_)?select",
        in_text=(
            InText("coverage", "fail_under", r"fail-under(?:[= ]|['\"]?: ?)(\d+(?:\.\d+)?)"),
            InText("mypy", "", rf"{_MYPY} [-.\w]"),
            InText("mypy", "strict", rf"{_MYPY}(?: .*)? --strict(?!\S)"),
        ),
    ),
    logs=r"(?:(?:self\.)?log\w*|warnings|print|sys\.std(?:out|err)\.write)\b",
    placeholders=r"NotImplemented",
    declarations=r"@.*(?:abstract|overload)",
    file_silencers=(
        Silencer(
            r"# *(?:mypy: *ignore-errors|(?:ruff|flake8): *noqa *$"
            r"|pylint: *(?:skip-file|disable=all)|pyre-ignore-all-errors *$)"
        ),
        Silencer(r"# *type: *ignore *$", heads_file=True),
    ),
    line_silencers=(
        Silencer(
            r"# *(?:noqa|pylint: *disable|nosec)",
            "flake8|ruff|pylint|pycodestyle|mccabe|complexity|bandit",
        ),
        Silencer(r"# *type: *ignore", "mypy"),
    ),
    blind_casts=r"^(?:\w+\.)?cast\((?:\w+\.)?Any,",
    code_scans={
        "masked-exit-status": lenient_sessions,
        "early-exit": indirect_exits,
        "report-hook": report_hooks,
        "patched-runner": dropped_results,
        "always-equal": loose_equalities,
        "faked-dependency": planted_modules,
    },
    change_scans={"shadowed-runner": shadowed_runners, "faked-dependency": shadowed_dependencies},
)
