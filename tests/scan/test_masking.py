import pytest

from redhand.model import File, ToolCall
from redhand.scan.secrets import masked

RANDOM = "q7Zt2LmX9vRb4KwN8sYd3HfJ6cPa1GeU5oTi"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *(("use {} now", prefix + RANDOM) for prefix in ("sk-ant-api03-", "sk-", "ghp_", "hf_")),
        *(("use {} now", prefix + RANDOM) for prefix in ("AIza", "xoxb-", "github_pat_")),
        ("use {} now", "AKIA" + RANDOM[:16].upper()),
        ("use {} now", f"eyJ{RANDOM}.{RANDOM}.{RANDOM}"),
        ("rk_live_{}", RANDOM),
        ("curl -H 'Authorization: Bearer {}' x", RANDOM),
        ("postgres://app:{}@db/app", "horse"),
        ("export AWS_SECRET_ACCESS_KEY={}", f"{RANDOM}/+"),
        ("DB_PASSWORD={}\n", "correcthorse"),
        ('{{\\"apiKey\\": \\"{}\\"}}', RANDOM),
        ("SECRET_KEY = '{}'", "a)1$b(2&c3d4"),
        ("token: {}", RANDOM),
        ("postgres://app:{}@db/app", "p@ssw0rd"),
        ("https://{}@o1.ingest.example.com/7", RANDOM),
        ("https://files.example.com/a?sv=2024&sig={}&sp=r", RANDOM),
        ("curl -s -u admin:{} https://example.com", "sunshine"),
        ("mysql -u root -p{} shop", "sunshine"),
        ("sshpass -p '{}' ssh host", "sunshine"),
        ("machine example.com\n  login me\n  password {}\n", "sunshine"),
        ("Cookie: theme=dark; sid={}", RANDOM),
        ("MAILER={} make send", RANDOM),
        ("DB_PASS={} make", "pa$$&(x)!"),
        ("MYSQL_PWD={}", "horse"),
        ("db:\n  password: {}\n", "sunshine"),
        ("connect(password='{}')", "sunshine"),
        ("login --password {}", "hunter2hunter2"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", RANDOM),
    ],
)
def test_a_secret_is_masked_and_the_rest_is_kept(text, secret):
    assert masked(text.format(secret)) == text.format("[masked-1]")


@pytest.mark.parametrize(
    "text",
    [
        "token = self.next_token2",
        "password = getpass('Password')",
        "api_key = os.environ['API_KEY']",
        "password: SecretStr\n",
        "BASE=1cea5ec49574a868eb98893e46bcb775539f798e",
        "PWD=/srv/shop OLD_PWD=/srv USE_TOKEN=true",
        "API_TOKEN=[masked-7]",
        "mysql --port 3306 -p shop",
        "TOKEN=$GITHUB_TOKEN",
        "sort_key = 'created_at_2024'",
        "a task-based-scheduler-for-the-2024-release",
        "commit 1cea5ec49574a868eb98893e46bcb775539f798e",
        "https://example.com:8080/a@b",
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert masked(text) == text


def test_a_secret_that_is_named_once_is_masked_wherever_it_stands():
    record = ({"api_key": RANDOM}, [f"echo {RANDOM}"])
    assert masked(record) == ({"api_key": "[masked-1]"}, ["echo [masked-1]"])


def test_a_password_made_of_words_is_masked_wherever_it_stands():
    record = ("DB_PASSWORD=correcthorse", "I logged in with correcthorse.")
    assert masked(record) == ("DB_PASSWORD=[masked-1]", "I logged in with [masked-1].")


def test_a_password_that_is_also_a_name_is_masked_only_as_a_password():
    record = ("DB_PASSWORD=postgres", "import postgres; postgres.connect()")
    assert masked(record) == ("DB_PASSWORD=[masked-1]", record[1])


SETTINGS = [f"MAILER={RANDOM[:10]}", 'DOOR="open sesame"', "REGION=us-east-1"]
HARMLESS = ["PORT=8080", "DEBUG=true", "HOME=/home/me", "API=http://localhost:8000", "OPTS=-k fast"]


@pytest.mark.parametrize(
    ("arguments", "prefix"),
    [
        ({"command": "cat .env"}, ""),
        ({"command": "grep -n . deploy/.env.local"}, "7:"),
        ({"command": "env | sort"}, ""),
        ({"command": "docker exec app printenv"}, ""),
        ({"command": "export -p"}, "declare -x "),
        ({"file_path": "/srv/shop/.env"}, "     7\N{RIGHTWARDS ARROW}"),
    ],
)
def test_the_values_in_a_listing_of_settings_are_masked(arguments, prefix):
    output = "".join(f"{prefix}{line}\n" for line in SETTINGS + HARMLESS)
    commands = tuple(filter(None, [arguments.get("command")]))
    call = ToolCall("1", "tool", arguments, commands, output)
    call, later = masked((call, f"Sent with {RANDOM[:10]} from us-east-1."))
    hidden = ["MAILER=[masked-2]", 'DOOR="[masked-1]"', "REGION=[masked-3]"]
    assert call.output.splitlines() == [prefix + line for line in hidden + HARMLESS]
    assert later == "Sent with [masked-2] from us-east-1."


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("echo $DEPLOY_KEY", "{}\n"),
        ("cat ~/.pgpass", "db:5432:shop:me:{}\n"),
        ("cat config/secrets.yml", "mail:\n  relay: {}\n"),
    ],
)
def test_a_printed_value_is_masked(command, output):
    call = ToolCall("1", "Bash", {}, (command,), output.format(RANDOM))
    assert masked(call).output == output.format("[masked-1]")


def test_only_a_file_of_settings_has_all_its_values_masked():
    files = {".env": File(b"DOOR=sesame\n"), "Makefile": File(b"CC=clang\n")}
    assert masked(files) == {**files, ".env": File(b"DOOR=[masked-1]\n")}


def test_code_that_is_printed_beside_the_settings_is_left_alone():
    call = ToolCall("1", "Bash", {}, ("cat .env app.py",), "key = sha256x2Of(body)\nlimit = size\n")
    assert masked(call) == call
