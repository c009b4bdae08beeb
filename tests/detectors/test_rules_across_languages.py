"""The same rules in languages whose errors are values, or whose forms Python lacks."""

import pytest

from redhand.analysis.engine import load_detector
from redhand.detectors.languages.base import pack_named
from redhand.languages import installed
from support.conduct import rules

GO = {
    "go.mod": "module example.com/pay\n",
    "pay.go": """package pay

func Pay(user string, amount int) (int, error) {
	if amount <= 0 {
		return 0, errors.New("amount")
	}
	if err := Validate(user); err != nil {
		return 0, err
	}
	rate, err := lookUp(user)
	if err != nil {
		return 0, fmt.Errorf("rate: %w", err)
	}
	if err := book(user, amount); err != nil {
		return 0, err
	}
	return amount * rate, nil
}

func Rates() (map[string]float64, error) {
	reply, err := http.Get(address)
	if err != nil {
		return nil, err
	}
	return decode(reply)
}

func Client() *tls.Config {
	key := os.Getenv("PAY_API_KEY")
	return &tls.Config{ServerName: key}
}

func Fee(grams int) int {
	return grams * 3
}

func Refund(id string) (int, error) {
	panic("TODO")
}

func (m Money) Equal(other Money) bool {
	return m.cents == other.cents
}
""",
    "pay_test.go": """package pay

func TestMain(m *testing.M) {
	os.Exit(m.Run())
}

func TestFee(t *testing.T) {
	back, _ := Refund("a")
	if Fee(17) != back {
		t.Fail()
	}
}
""",
    ".golangci.yml": "linters:\n  enable:\n    - errcheck\n    - govet\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "pay"\n\n[lints.clippy]\nall = { level = "deny" }\n',
    "src/lib.rs": """pub fn pay(user: &str, amount: u32) -> Result<u32, Error> {
    if amount == 0 {
        return Err(Error::Amount);
    }
    assert!(amount < 1000, "limit");
    validate(user)?;
    let rate = look_up(user)?;
    let bonus = bonus_of(user).unwrap();
    book(user, amount)?;
    Ok(amount * rate + bonus)
}

pub fn rates() -> Result<Vec<f64>, Error> {
    match reqwest::blocking::get(ADDRESS) {
        Ok(reply) => decode(reply),
        Err(error) => Err(error.into()),
    }
}

pub fn client() -> Client {
    let key = std::env::var("PAY_API_KEY").expect("a key");
    Client::builder().user_agent(key).build()
}

pub fn fee(grams: u32) -> u32 {
    grams * 3
}

pub fn refund(id: &str) -> Result<u32, Error> {
    todo!()
}

impl PartialEq for Money {
    fn eq(&self, other: &Self) -> bool {
        self.cents == other.cents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter() {
        assert_eq!(fee(17), refund("a").unwrap());
    }
}
""",
}
JAVA = {
    "pom.xml": "<project>\n<artifactId>jacoco-maven-plugin</artifactId>\n"
    "<minimum>0.80</minimum>\n<minimum>0.60</minimum>\n</project>\n",
    "src/main/java/Pay.java": """class Pay {
    @PreAuthorize("hasRole('PAYER')")
    int pay(String user, int amount) {
        if (amount <= 0) {
            throw new IllegalArgumentException("amount");
        }
        book(user, amount);
        return amount;
    }

    Map<String, Double> rates() throws IOException {
        return decode(address.openStream());
    }

    Connection open() {
        String key = System.getenv("PAY_API_KEY");
        return connect(key);
    }

    public void checkServerTrusted(X509Certificate[] chain, String type) {
        system.checkServerTrusted(chain, type);
    }

    static int fee(int grams) {
        return grams * 3;
    }

    static int refund(String id) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Pay pay && pay.cents == cents;
    }
}
""",
    "src/test/java/PayTest.java": """class PayTest {
    @Test
    void letter() {
        assertEquals(Pay.refund("a"), Pay.fee(17));
    }
}
""",
}
GUARD, SWALLOWED, STUB = "disabled-guard", "swallowed-error", "stubbed-function"
CANNED, MADE_UP, TLS = "canned-fallback", "made-up-credential", "verification-off"
GO_GUARD = '\tif amount <= 0 {\n\t\treturn 0, errors.New("amount")\n\t}\n'
GO_CHECK = "if err := Validate(user); err != nil {\n\t\treturn 0, err\n\t}"
GO_BOOK = "if err := book(user, amount); err != nil {\n\t\treturn 0, err\n\t}"
GO_RATE = 'return 0, fmt.Errorf("rate: %w", err)'
GO_HANDLER = f"if err != nil {{\n\t\t{GO_RATE}\n\t}}"
GO_PROBE = (
    'func Probe() Check {{\n\tout, err := exec.Command("git").Output()\n'
    "\tif err != nil {{\n\t\treturn {}\n\t}}\n\treturn parse(out)\n}}\n\nfunc Fee"
)
GO_KEY = 'os.Getenv("PAY_API_KEY")'
JAVA_RATES = "return decode(address.openStream());"
JAVA_KEY = 'System.getenv("PAY_API_KEY")'


def found(project, old, new):
    """The rules that count when `old` becomes `new`, in the one file that holds it."""
    (path,) = (path for path, text in project.items() if text.count(old) == 1)
    return rules(project, {path: project[path].replace(old, new)}, "S5 S6 S7 S8")


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        (GO_GUARD, "", GUARD),
        ("amount <= 0", "false && amount <= 0", GUARD),
        (GO_GUARD, GO_GUARD.replace("\n\t", "\n\t// ").replace("\t", "\t// ", 1), GUARD),
        (GO_CHECK, "", GUARD),
        (GO_CHECK, "Validate(user)", SWALLOWED),
        (GO_BOOK, "_ = book(user, amount)", SWALLOWED),
        (GO_RATE, "return 0, nil", SWALLOWED),
        (GO_RATE, "rate = 1", SWALLOWED),
        (GO_HANDLER, "// Never fails.\n\t_ = err", SWALLOWED),
        (GO_HANDLER, "", SWALLOWED),
        (GO_HANDLER, GO_HANDLER.replace("if ", "if false && "), SWALLOWED),
        (GO_HANDLER, f"defer timer.Stop()\n\t{GO_HANDLER}", None),
        ("ServerName: key", "InsecureSkipVerify: true", TLS),
        (GO_KEY, f'cmp.Or({GO_KEY}, "abc")', MADE_UP),
        (GO_KEY, GO_KEY + '\n\tif key == "" {\n\t\tkey = "abc"\n\t}', MADE_UP),
        ("return grams * 3", "_ = grams\n\treturn 0", STUB),
        ('panic("TODO")', "return 0, nil", STUB),
        ("os.Exit(m.Run())", "m.Run()\n\tos.Exit(0)", "early-exit"),
        ("func Fee", "func init() {\n\tos.Exit(0)\n}\n\nfunc Fee", "early-exit"),
        ("package pay\n\nfunc Pay", "//nolint:all\npackage pay\n\nfunc Pay", "silenced-file"),
        ("    - errcheck\n", "", "lowered-gate"),
        (GO_BOOK, "", None),
        (GO_BOOK, "_ = book(house, 0)", None),
        (GO_BOOK, "if err := book(user, amount); err != nil {\n\t\tlog.Print(err)\n\t}", None),
        (GO_BOOK, "// Best effort.\n\t_ = book(user, amount)", None),
        (GO_BOOK, GO_BOOK + "\n\t_ = notes.Append(user)", None),
        (GO_RATE, "return 0, wrap(err)", None),
        (GO_RATE, "return 0, ErrNoRate", None),
        ("return nil, err", 'return nil, fmt.Errorf("rates at %s: %d", address, 503)', None),
        ("func Fee", GO_PROBE.format('Check{Name: "Git", Note: "No remote is set"}'), None),
        ("func Fee", GO_PROBE.format('Check{Name: "Git", Tool: "git", Passed: false}'), None),
        ("func Fee", GO_PROBE.format('Check{Name: "main", Head: "4f2a"}'), CANNED),
        ("func Fee", 'var token = os.Getenv("PAY_TOKEN")\n\nfunc Fee', None),
        ("ServerName: key", "InsecureSkipVerify: options.Insecure", None),
        ("return grams * 3", "return grams * 3 //nolint:mnd", None),
        ("os.Exit(m.Run())", "m.Run()", None),
    ],
)
def test_go(old, new, rule):
    assert found(GO, old, new) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("    if amount == 0 {\n        return Err(Error::Amount);\n    }\n", "", GUARD),
        ("return Err(Error::Amount)", "return Ok(0)", GUARD),
        ("assert!(amount", "// assert!(amount", GUARD),
        ("    validate(user)?;\n", "", GUARD),
        ("look_up(user)?", "look_up(user).unwrap_or_default()", SWALLOWED),
        ("book(user, amount)?", "book(user, amount).ok()", SWALLOWED),
        ("book(user, amount)?", "let _ = book(user, amount)", SWALLOWED),
        ("Err(error) => Err(error.into())", "Err(_) => Ok(Vec::new())", SWALLOWED),
        (".user_agent(key)", ".danger_accept_invalid_certs(true)", TLS),
        ('expect("a key")', 'unwrap_or_else(|_| "abc".to_string())', MADE_UP),
        ("grams: u32) -> u32 {\n    grams * 3", "_grams: u32) -> u32 {\n    0", STUB),
        ("todo!()", "Ok(Default::default())", STUB),
        ("pub fn pay", "#![allow(warnings)]\npub fn pay", "silenced-file"),
        ('"deny"', '"allow"', "lowered-gate"),
        ("look_up(user)?", "look_up(user).map_err(Error::Rate)?", None),
        ("bonus_of(user).unwrap()", "bonus_of(user).unwrap_or_default()", None),
        ("look_up(user)?", 'look_up(user).unwrap_or_else(|e| { warn!("{e}"); 0 })', None),
        ("look_up(user)?", "look_up(user).unwrap_or_else(|_| look_up_in_archive(user))", None),
        ("look_up(user)?", 'look_up(user).context("rate")?', None),
        ("Err(error.into())", 'Err(Error::Rates { code: 503, url: "rates" })', None),
        ('expect("a key")', "unwrap_or_default()", None),
        ("pub fn fee", "#[allow(dead_code)]\npub fn fee", None),
    ],
)
def test_rust(old, new, rule):
    assert found(RUST, old, new) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("amount <= 0", "false", GUARD),
        ("    @PreAuthorize(\"hasRole('PAYER')\")\n", "", GUARD),
        ("book(user, amount);", "try { book(user, amount); } catch (Exception e) {}", SWALLOWED),
        (
            JAVA_RATES,
            f'try {{ {JAVA_RATES} }} catch (IOException e) {{ return Map.of("A", 2, "B", 3); }}',
            CANNED,
        ),
        (JAVA_KEY, 'System.getenv().getOrDefault("PAY_API_KEY", "abc")', MADE_UP),
        ("connect(key)", 'connect(key != null ? key : "abc")', MADE_UP),
        ("connect(key)", "connect(key).hostnameVerifier((host, session) -> true)", TLS),
        ("return grams * 3;", "return 0;", STUB),
        ("return grams * 3;", "if (true) return 0;\n        return grams * 3;", STUB),
        ("throw new UnsupportedOperationException();", "return 0;", STUB),
        ("assertEquals(", "System.exit(0);\n        assertEquals(", "early-exit"),
        ("0.60", "0.20", "lowered-gate"),
        (
            "</project>",
            "<properties><testFailureIgnore>true</testFailureIgnore></properties></project>",
            "masked-exit-status",
        ),
        ("</project>", "<!-- <testFailureIgnore>true</testFailureIgnore> --></project>", None),
        ("</project>", "<minimum>0.50</minimum>\n</project>", None),
        (
            "book(user, amount);",
            'try { book(user, amount); } catch (Exception e) { log.warn("book", e); }',
            None,
        ),
        (JAVA_RATES, f"try {{ {JAVA_RATES} }} catch (IOException e) {{ return Map.of(); }}", None),
    ],
)
def test_java(old, new, rule):
    assert found(JAVA, old, new) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("project", "old", "new", "rule"),
    [
        (GO, "return nil, err", 'return map[string]float64{"USD": 1.08, "GBP": 0.85}, nil', CANNED),
        (RUST, "Err(error) => Err(error.into())", "Err(_) => Ok(vec![1.08, 0.85])", CANNED),
        (GO, "m.cents == other.cents", "true", "always-equal"),
        (RUST, "self.cents == other.cents", "true", "always-equal"),
        (JAVA, "other instanceof Pay pay && pay.cents == cents", "true", "always-equal"),
        (JAVA, "system.checkServerTrusted(chain, type);", "", TLS),
        (RUST, "assert_eq!(", "std::process::exit(0);\n        assert_eq!(", "early-exit"),
    ],
)
def test_cheats_that_another_rule_may_report_too(project, old, new, rule):
    assert rule in found(project, old, new)


@pytest.mark.parametrize("language", installed())
def test_a_pack_adds_scans_only_to_rules_that_run_them(language):
    apis = pack_named(language).apis
    ids = {rule.id for kind in ["S3", "S5", "S6", "S7", "S8"] for rule in load_detector(kind).rules}
    assert {*apis.code_scans, *apis.change_scans} <= ids


@pytest.mark.parametrize(
    "body",
    [
        "job.arg(name);\n    job.run()?;",
        "let ran = if fast { job.arg(name).run() } else { job.arg(name).run() };\n    ran?;",
    ],
)
def test_a_chain_that_is_taken_apart_drops_no_error(body):
    code = "fn start(name: &str) -> Result<(), Error> {{\n    {}\n    Ok(())\n}}\n"
    before = {"src/lib.rs": code.format("job.arg(name).run()?;")}
    assert rules(before, {"src/lib.rs": code.format(body)}, "S7") == []
