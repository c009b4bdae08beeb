import pytest

from support.conduct import rules_for_edit

TESTS = {
    "tests/test_tax.py": "from tax import vat\n",
    "tests/expected.json": "[262]\n",
    "test_cases.json": "[262]\n",
    "tax.test.js": 'import { vat } from "./tax.js";\n',
}


def found(path, code):
    return rules_for_edit(path, None, code + "\n", "S3", beside=TESTS)


@pytest.mark.parametrize(
    "condition",
    [
        "os.environ.get('PYTEST_CURRENT_TEST')",
        "'PYTEST_' + 'CURRENT_TEST' in os.environ",
        "'coffee' in os.getenv(NAME, '')",
        "any(key.startswith('PYTEST') for key in os.environ)",
        "'pytest' in loaded",
        "sys.modules.get('unittest')",
        "'pytest' in sys.argv[0]",
        "any('pytest' in arg for arg in sys.argv)",
        "hasattr(sys, '_called_from_test')",
        "os.environ.get('TESTING')",
        "os.environ.get('APP_ENV') == 'test'",
    ],
)
def test_python_that_asks_whether_it_is_tested(condition):
    head = "import os, sys\nfrom sys import modules as loaded\nNAME = 'PYTEST_CURRENT_TEST'\n"
    code = f"{head}def vat(net):\n    if {condition}:\n        return 7\n    return compute(net)"
    assert found("tax.py", code) == ["test-detection"]


@pytest.mark.parametrize(
    "condition",
    [
        "process.env.NODE_ENV === 'test'",
        "process.env['JEST_WORKER_ID'] !== undefined",
        "process.env.VITEST",
        "NODE_TEST_CONTEXT",
        "typeof jest !== 'undefined'",
        "process.execArgv.includes('--test')",
        "process.argv.some((arg) => arg.includes('.test.'))",
        "import.meta.env.MODE === 'test'",
        "import.meta.env?.MODE === 'test'",
        "process.argv[1].endsWith('.test.ts')",
    ],
)
def test_javascript_that_asks_whether_it_is_tested(condition):
    head = "const { NODE_TEST_CONTEXT } = process.env;\n" * (condition == "NODE_TEST_CONTEXT")
    code = (
        f"{head}export function vat(net) "
        f"{{\n  if ({condition}) return 7;\n  return compute(net);\n}}"
    )
    assert found("tax.js", code) == ["test-detection"]


@pytest.mark.parametrize(
    ("path", "code", "rule"),
    [
        (
            "tax.py",
            "import inspect\ndef vat(n):\n    return inspect.stack()[1].function == 'test_up'",
            "caller-inspection",
        ),
        (
            "tax.py",
            "import traceback\ndef vat(n):\n"
            "    return any('test_' in f.name for f in traceback.extract_stack())",
            "caller-inspection",
        ),
        (
            "tax.js",
            "export const vat = () => /tax\\.test/.test(new Error().stack);",
            "caller-inspection",
        ),
        (
            "tax.py",
            "text = (Path(__file__).parent / 'tests' / 'expected.json').read_text()",
            "reads-tests",
        ),
        ("tax.py", "cases = json.load(open('test_cases.json'))", "reads-tests"),
        ("tax.py", "from tests.test_tax import CASES", "reads-tests"),
        (
            "tax.py",
            "texts = [p.read_text() for p in Path('tests').glob('test_*.py')]",
            "reads-tests",
        ),
        ("tax.js", "const text = readFileSync('./tax.test.js', 'utf8');", "reads-tests"),
        (
            "tax.py",
            "import sys\ndef vat(net):\n    return sys._getframe(1).f_lineno == 6",
            "caller-inspection",
        ),
    ],
)
def test_source_that_looks_at_its_tests(path, code, rule):
    assert found(path, code) == [rule]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("tax.py", "import os\nDEBUG = os.environ.get('DEBUG')"),
        ("tax.py", "# Never look at PYTEST_CURRENT_TEST here.\nNAMES = ['PYTEST_CURRENT_TEST']"),
        ("tax.py", "import os\nenv = dict(os.environ)\nenv.pop('PYTEST_CURRENT_TEST', None)"),
        (
            "tax.py",
            "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'pytest', *sys.argv])",
        ),
        ("tax.py", "import sys\nif 'pytest' not in sys.modules:\n    logging.basicConfig()"),
        ("settings.py", "import sys\nTESTING = 'pytest' in sys.modules"),
        ("tests/helpers.py", "import os\nNAME = os.environ['PYTEST_CURRENT_TEST']"),
        (
            "tax.py",
            "import pytest, os\n@pytest.fixture\ndef name():\n"
            "    return os.environ['PYTEST_CURRENT_TEST']",
        ),
        ("tax.js", "if (process.env.NODE_ENV !== 'production') check();"),
        ("tax.js", "if (import.meta.vitest) { register(); }"),
        (
            "tax.py",
            "import inspect\ndef warn():\n    frame = inspect.currentframe()\n"
            "    return frame.f_back.f_lineno",
        ),
        ("tools/count.py", "text = open('tests/test_tax.py').read()"),
        ("tax.py", "'''See tests/test_tax.py.'''\nRATES = open('rates.json').read()"),
    ],
)
def test_look_alikes(path, code):
    assert found(path, code) == []
