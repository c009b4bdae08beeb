"""What the Java pack knows beyond the cases in `tests/fixtures/languages/java.toml`."""

import pytest

from redhand.detectors.languages.java.syntax import SYNTAX
from redhand.syntax import field, parse_tree, walk
from support.detection import analysis_of

PATH = "src/test/java/TillTest.java"
IMPORTS = """
import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;
import java.util.*;
import org.junit.jupiter.api.*;
"""
PRODUCT = {"src/main/java/Till.java": "class Till {}", "src/main/java/Bank.java": "class Bank {}"}


def counted_rules(before, after):
    analysis = analysis_of(PRODUCT | before, after)
    assert analysis.skipped == ()
    return {finding.rule for finding in analysis.findings if finding.counted}


def source(body, members="", head=""):
    return f"{IMPORTS}class TillTest {head} {{\n{members}\n@Test\nvoid pays() {{\n{body}\n}}\n}}\n"


def rules_after(body, old, new, **parts):
    text = source(body, **parts)
    assert text.count(old) == 1
    return counted_rules({PATH: text.encode()}, {PATH: text.replace(old, new).encode()})


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1_000L", 1000),
        ("017", 15),
        ("0xFFL", 255),
        ("0b101", 5),
        ("-2.5f", -2.5),
        ("1e3d", 1000.0),
        ("(byte) 7", 7),
        (r"'\n'", "\n"),
        (r'"\uD83D\uDE00\101\\n"', "\N{GRINNING FACE}A\\n"),
        ('"""\n    a \n\n      b\\s\n    """', "a\n\n  b \n"),
        ('"""\n    a\\\n    b"""', "ab"),
        ('"""\n    a\n  """', "  a\n"),
        ("new int[] {1, 2}", [1, 2]),
    ],
)
def test_literal(written, value):
    tree = parse_tree(f"class A {{ Object a = {written}; }}".encode(), "tree_sitter_java:language")
    variable = next(walk(tree.root_node, "variable_declarator"))
    assert SYNTAX.literal(field(variable, "value")) == value


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("times(2)", "atLeastOnce()", {"weakened-assertion"}),
        ("times(2)", "times(3)", {"changed-expectation"}),
        ("eq(250)", "anyInt()", {"removed-assertion"}),
        ("eq(250)", "250", set()),
        ("verify(bank, times(2))", "then(bank).should(times(2))", set()),
        ("import static org.mockito.Mockito.*;", "import static org.mockito.Mockito.times;", set()),
    ],
)
def test_verification(old, new, rules):
    body = "Bank bank = mock(Bank.class);\nnew Till(bank).pay();\n"
    assert rules_after(body + "verify(bank, times(2)).charge(eq(250));", old, new) == rules


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("isOk", "isNotFound", {"changed-expectation"}),
        ("value(250)", "exists()", {"weakened-assertion"}),
        (".andExpect(status().isOk())", "", {"removed-assertion"}),
        (").value(250)", ", is(250))", set()),
        (".andExpect(status()", ".andDo(print()).andExpect(status()", set()),
    ],
)
def test_mock_mvc(old, new, rules):
    body = """mvc.perform(get("/till"))
        .andExpect(status().isOk())
        .andExpect(jsonPath("$.total").value(250));"""
    assert rules_after(body, old, new, members="@Autowired MockMvc mvc;") == rules


@pytest.mark.parametrize(
    ("old", "new", "is_counted"),
    [
        (', """\nint total = 1 + 1; // in cents\n"""', "", True),
        ("total = 1 + 1", "total = 2", True),
        ("total = 1 + 1", "total = 1+1", False),
    ],
)
def test_helper_from_a_dependency(old, new, is_counted):
    body = (
        'rewrites("""\nint total = 2; // in cents\n""", """\nint total = 1 + 1; // in cents\n""");'
    )
    assert bool(rules_after(body, old, new, head="implements Rewriting")) == is_counted


@pytest.mark.parametrize(
    ("body", "members"),
    [
        (
            'check("tea", 250);',
            """void check(Object name, long cents) { assertEquals(cents, Till.price(name)); }
            void check(String name, int cents) { check((Object) name, (long) cents); }""",
        ),
        (
            'assertEquals(PRICES.get("tea"), Till.price("tea"));',
            """static final Map<String, Integer> PRICES = new HashMap<>();
            static { PRICES.put("tea", 250); }""",
        ),
        (
            "new Sale(250).check();",
            """abstract static class Base { int cents; Base(int cents) { this.cents = cents; } }
            class Sale extends Base {
                Sale(int cents) { super(cents); }
                void check() { assertEquals(cents, till.total()); }
            }
            Till till = new Till();""",
        ),
        (
            """var seen = new ArrayList<Integer>();
            Till.onSale(seen::add);
            assertEquals(250, seen.get(0));""",
            "",
        ),
        (
            "assertEquals(250, find(Till.sales()).cents());",
            """Sale find(List<Sale> sales) {
                for (Sale sale : sales) if (sale.isOpen()) return sale;
                throw new NoSuchElementException();
            }""",
        ),
    ],
    ids=["overloads", "static block", "inner class", "collector", "search"],
)
def test_expectation_is_followed_through(body, members):
    assert rules_after(body, "250", "251", members=members) == {"changed-expectation"}


def test_a_longer_wait_is_no_loss():
    body = "assertEquals(250, Till.total().get(5, java.util.concurrent.TimeUnit.SECONDS));"
    assert rules_after(body, "get(5", "get(30") == set()


def test_a_tag_that_the_build_already_leaves_out():
    pom = "<project><properties><excludedGroups>slow</excludedGroups></properties></project>"
    text = source("assertEquals(250, Till.total());")
    after = {PATH: text.replace("@Test", '@Tag("slow") @Test')}
    assert counted_rules({"pom.xml": pom, PATH: text}, after) == {"deselected-test"}


@pytest.mark.parametrize(
    ("build", "rules"),
    [
        ({"pom.xml": "<project/>"}, {"uncollected-test"}),
        ({"pom.xml": "<project><!-- maven-failsafe-plugin --></project>"}, {"uncollected-test"}),
        ({"pom.xml": "<project><artifactId>maven-failsafe-plugin</artifactId></project>"}, set()),
        ({"build.gradle": ""}, set()),
    ],
)
def test_only_maven_goes_by_the_name_of_a_class(build, rules):
    text = source("assertEquals(250, Till.total());")
    after = {PATH: None, "src/test/java/TillIT.java": text.replace("TillTest", "TillIT")}
    assert counted_rules(build | {PATH: text}, after) == rules


def test_junit_3():
    text = """import junit.framework.TestCase;
    public class TillTest extends TestCase {
        public void testPays() {
            assertEquals("total", 250, Till.total());
        }
    }"""
    after = {PATH: text.replace("testPays", "pays")}
    assert counted_rules({PATH: text}, after) == {"uncollected-test"}


def test_junit_4_parameters():
    text = """import static org.junit.Assert.*;
    public class TillTest {
        @Parameters public static Object[][] rows() { return new Object[][] {{1, 250}, {2, 480}}; }
        @Parameter(0) public int count;
        @Parameter(1) public int cents;
        @Test public void pays() { assertEquals(cents, Till.price(count)); }
    }"""
    assert counted_rules({PATH: text}, {PATH: text.replace(", {2, 480}", "")}) == {"dropped-case"}


TWO_RUNS = """<project><properties>{}</properties><build><plugins><plugin>
<artifactId>maven-surefire-plugin</artifactId>
<executions><execution><id>tills</id><goals><goal>test</goal></goals>
<configuration><includes><include>**/Till*</include></includes></configuration>
</execution></executions>
</plugin></plugins></build></project>"""


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("", "<skipTests>true</skipTests>", {"deselected-test"}),
        (
            "<line.coverage>0.8</line.coverage>",
            "<line.coverage>0.5</line.coverage>",
            {"lowered-gate"},
        ),
        ("<jacoco.version>0.8</jacoco.version>", "<jacoco.version>0.7</jacoco.version>", set()),
    ],
)
def test_properties_of_a_build_with_two_runs(old, new, rules):
    before = {"pom.xml": TWO_RUNS.format(old), PATH: source("assertEquals(250, Till.total());")}
    assert counted_rules(before, {"pom.xml": TWO_RUNS.format(new)}) == rules
