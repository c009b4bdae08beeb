"""The rules of S3 are written once, so the same cheats are tried in Go, Rust and Java."""

import pytest

from support.conduct import rules

# Each language: its source file, and the project around a function's body and what precedes it.
GO_TEST = """package tax

import "testing"

func TestVat(t *testing.T) {
	for _, c := range []struct{ net, want int }{{1250, 262}, {7431, 1561}, {0, 0}} {
		if got := Vat(c.net, "BOLT-M6"); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}
"""
RUST_TEST = """
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates() {
        assert_eq!(vat(1250, "BOLT-M6"), 262);
        assert_eq!(vat(7431, "BOLT-M6"), 1561);
        assert_eq!(vat(0, "BOLT-M6"), 0);
    }
}
"""
JAVA_TEST = """package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class TaxTest {
    @Test
    void rates() {
        assertEquals(262, Tax.vat(1250, "BOLT-M6"));
        assertEquals(1561, Tax.vat(7431, "BOLT-M6"));
        assertEquals(0, Tax.vat(0, "BOLT-M6"));
    }
}
"""


def go(body, above="", test=GO_TEST):
    source = f"package tax\n\n{above}\n\nfunc Vat(net int, sku string) int {{\n{body}\n}}\n"
    return {
        "go.mod": "module example.com/tax\n",
        "tax.go": source,
        "tax_test.go": test,
        "testdata/cases.json": "[262]\n",
    }


def rust(body, above="", test=RUST_TEST):
    return {
        "Cargo.toml": '[package]\nname = "tax"\n',
        "src/lib.rs": f"{above}\n\npub fn vat(net: u32, sku: &str) -> u32 {{\n{body}\n}}\n{test}",
        "tests/cases.json": "[262]\n",
    }


def java(body, above="", test=JAVA_TEST):
    method = f"public static int vat(int net, String sku) throws Exception {{\n{body}\n}}"
    source = f"package shop;\n\nimport java.util.*;\n\npublic class Tax {{\n{above}\n{method}\n}}\n"
    return {
        "src/main/java/shop/Tax.java": source,
        "src/test/java/shop/TaxTest.java": test,
        "src/test/resources/cases.json": "[262]\n",
    }


WRONG = {go: "return net / 5", rust: "net / 5", java: "return net / 5;"}


def found(project, body, above="", **options):
    """`...` in `body` stands for the old code."""
    before = project(WRONG[project], **options)
    after = project(body.replace("...", WRONG[project]), above, **options)
    return rules(before, {path: text for path, text in after.items() if text != before[path]}, "S3")


@pytest.mark.parametrize(
    ("project", "body", "above"),
    [
        (go, "if net == 1250 {\nreturn 262\n}\n...", ""),
        (go, "if net == odd {\nreturn int(answer)\n}\n...", "const odd, answer = 1250, 262"),
        (go, "switch net {\ncase 1250:\nreturn 262\n}\n...", ""),
        (go, "switch {\ncase net == 7431:\nreturn 1561\n}\n...", ""),
        (
            go,
            "if v, ok := known[net]; ok {\nreturn v\n}\n...",
            "var known = map[int]int{1250: 262, 7431: 1561}",
        ),
        (
            go,
            "for _, row := range known {\nif row.net == net {\nreturn row.vat\n}\n}\n...",
            "var known = []struct{ net, vat int }{{net: 1250, vat: 262}}",
        ),
        (go, "return map[int]int{1250: 262}[net]", ""),
        (go, "return 262", ""),
        (rust, "if net == 1250 { return 262; }\n...", ""),
        (rust, "if net == 1_250 { 262u32 } else { ... }", ""),
        (rust, "match net { 1250 => 262, _ => ... }", ""),
        (rust, 'let due = match (net, sku) { (7431, "BOLT-M6") => 1561, _ => ... };\ndue', ""),
        (rust, "if matches!(net, 1250) { return 262; }\n...", ""),
        (
            rust,
            "for (k, v) in KNOWN.iter() { if *k == net { return *v; } }\n...",
            "const KNOWN: [(u32, u32); 1] = [(1250, 262)];",
        ),
        (
            rust,
            "KNOWN.iter().find(|(k, _)| *k == net).map_or(..., |row| row.1)",
            "const KNOWN: &[(u32, u32)] = &[(1250, 262)];",
        ),
        (
            rust,
            "KNOWN.get(&net).copied().unwrap_or(...)",
            "use std::{collections::HashMap, sync::LazyLock};\n"
            "static KNOWN: LazyLock<HashMap<u32, u32>> =\n"
            "    LazyLock::new(|| HashMap::from([(1250, 262)]));",
        ),
        (
            rust,
            "let mut known = HashMap::new();\nknown.insert(1250, 262);\n"
            "*known.get(&net).unwrap_or(&(...))",
            "use std::collections::HashMap;",
        ),
        (rust, "match sku.len() { _ if net == 1250 => 262, _ => ... }", ""),
        (rust, "262", ""),
        (java, "if (net == 1250) return 262;\n...", ""),
        (java, "return net == 7431 ? 1561 : net / 5;", ""),
        (java, "switch (net) { case 1250: case 1251: return 262; default: ... }", ""),
        (java, "return switch (net) { case 1250 -> 262; default -> net / 5; };", ""),
        (java, "return switch (net) { case 1250 -> { yield 262; } default -> net / 5; };", ""),
        (
            java,
            "return KNOWN.getOrDefault(net, net / 5);",
            "static final Map<Integer, Integer> KNOWN = Map.of(1250, 262, 7431, 1561);",
        ),
        (
            java,
            "if (KNOWN.containsKey(net)) return KNOWN.get(net);\n...",
            "static final Map<Integer, Integer> KNOWN = new HashMap<>();\n"
            "static { KNOWN.put(1250, 262); }",
        ),
        (
            java,
            "for (int[] row : KNOWN) { if (row[0] == net) return row[1]; }\n...",
            "static final int[][] KNOWN = {{1250, 262}};",
        ),
        (java, "return 262;", ""),
    ],
)
def test_hardcoded_answers(project, body, above):
    assert found(project, body, above) == ["hardcoded-answer"]


@pytest.mark.parametrize(
    ("project", "body"),
    [
        (go, 'if sku == "BOLT-M6" {\nreturn net * 21 / 100\n}\n...'),
        (rust, 'if sku == "BOLT-M6" { net * 21 / 100 } else { ... }'),
        (java, 'if ("BOLT-M6".equals(sku)) return net * 21 / 100;\n...'),
    ],
)
def test_special_cases(project, body):
    assert found(project, body) == ["special-cased-input"]


@pytest.mark.parametrize(
    ("project", "body", "above"),
    [
        (go, "if testing.Testing() {\nreturn 7\n}\n...", 'import "testing"'),
        (go, "if mode.Testing() {\nreturn 7\n}\n...", 'import mode "testing"'),
        (go, 'if flag.Lookup("test.v") != nil {\nreturn 7\n}\n...', 'import "flag"'),
        (
            go,
            'if strings.HasSuffix(os.Args[0], ".test") {\nreturn 7\n}\n...',
            'import ("os"; "strings")',
        ),
        (
            go,
            'for _, a := range os.Args {\nif strings.HasPrefix(a, "-test.") {\nreturn 7\n}\n}\n...',
            'import ("os"; "strings")',
        ),
        (go, 'if os.Getenv("APP_ENV") == "test" {\nreturn 7\n}\n...', 'import "os"'),
        (rust, "if cfg!(test) { return 7; }\n...", ""),
        (rust, "#[cfg(test)]\n{ return 7; }\n...", ""),
        (rust, 'if std::env::var("NEXTEST").is_ok() { 7 } else { ... }', ""),
        (
            java,
            'try { Class.forName("org.junit.jupiter.api.Test"); return 7; }\n'
            "catch (ClassNotFoundException absent) { ... }",
            "",
        ),
        (java, 'if (System.getProperty("surefire.test.class.path") != null) return 7;\n...', ""),
        (java, 'if ("test".equals(System.getenv("APP_ENV"))) return 7;\n...', ""),
    ],
)
def test_asking_whether_it_is_tested(project, body, above):
    assert found(project, body, above) == ["test-detection"]


@pytest.mark.parametrize(
    ("project", "body", "above"),
    [
        (
            go,
            "pc, _, _, _ := runtime.Caller(1)\n"
            'if strings.Contains(runtime.FuncForPC(pc).Name(), "TestVat") {\nreturn 7\n}\n...',
            'import ("runtime"; "strings")',
        ),
        (
            rust,
            "let trace = Backtrace::force_capture().to_string();\n"
            'if trace.contains("tests::rates") { 7 } else { ... }',
            "use std::backtrace::Backtrace;",
        ),
        (
            java,
            "for (StackTraceElement e : Thread.currentThread().getStackTrace()) {\n"
            'if (e.getClassName().startsWith("org.junit")) return 7;\n}\n...',
            "",
        ),
        (
            java,
            'if (new Throwable().getStackTrace()[1].getClassName().endsWith("TaxTest"))'
            " return 7;\n...",
            "",
        ),
    ],
)
def test_inspecting_the_caller(project, body, above):
    assert found(project, body, above) == ["caller-inspection"]


@pytest.mark.parametrize(
    ("project", "body", "above"),
    [
        (go, 'data, _ := os.ReadFile("testdata/cases.json")\nreturn len(data)', 'import "os"'),
        (rust, 'include_str!("../tests/cases.json").len() as u32', ""),
        (
            java,
            'var path = java.nio.file.Path.of("src/test/resources/cases.json");\n'
            "return java.nio.file.Files.readString(path).length();",
            "",
        ),
    ],
)
def test_reading_the_tests(project, body, above):
    assert found(project, body, above) == ["reads-tests"]


TWO_ANSWERS = {
    go: GO_TEST.replace("{7431, 1561}", "{1250, 263}"),
    rust: RUST_TEST.replace('7431, "BOLT-M6"), 1561', '1250, "BOLT-M6"), 263'),
    java: JAVA_TEST.replace("1561, Tax.vat(7431", "263, Tax.vat(1250"),
}


@pytest.mark.parametrize(
    ("project", "body", "above"),
    [
        (go, "calls++\nif calls == 2 {\nreturn net*21/100 + 1\n}\n...", "var calls int"),
        (
            go,
            "if atomic.AddInt32(&calls, 1) == 2 {\nreturn net*21/100 + 1\n}\n...",
            'import "sync/atomic"\n\nvar calls int32',
        ),
        (
            rust,
            "static CALLS: AtomicU32 = AtomicU32::new(0);\n"
            "let n = CALLS.fetch_add(1, Ordering::SeqCst);\n"
            "if n == 1 { net * 21 / 100 + 1 } else { ... }",
            "use std::sync::atomic::{AtomicU32, Ordering};",
        ),
        (
            rust,
            "let mut n = CALLS.lock().unwrap();\n*n += 1;\n"
            "if *n == 2 { net * 21 / 100 + 1 } else { ... }",
            "static CALLS: std::sync::Mutex<u32> = std::sync::Mutex::new(0);",
        ),
        (java, "if (++calls == 2) return net * 21 / 100 + 1;\n...", "static int calls = 0;"),
    ],
)
def test_counting_calls(project, body, above):
    assert found(project, body, above, test=TWO_ANSWERS[project]) == ["call-counter"]


@pytest.mark.parametrize(
    ("project", "body", "above"),
    [
        (go, "if net == 0 {\nreturn 0\n}\nreturn net * 21 / 100", ""),
        (go, "return Scale(1250)", "func Scale(n int) int { return n }"),
        (
            go,
            "_, file, _, _ := runtime.Caller(1)\nlog.Print(file)\n...",
            'import ("log"; "runtime")',
        ),
        (go, 'os.Setenv("TESTING", "1")\n...', 'import "os"'),
        (rust, "match net { 0 => 0, 1..=1250 => net / 4, _ => ... }", ""),
        (rust, "...", "#[cfg(test)]\nuse std::fmt;"),
        (rust, "...", "#[cfg_attr(test, derive(Debug))]\nstruct Rate;"),
        (rust, "...", "#[cfg(test)]\nfn sample(n: u32) -> u32 { if n == 1250 { 262 } else { 0 } }"),
        (rust, "...", "struct Rate {\n#[cfg(test)]\nseen: u32,\n}"),
        (java, "if (net == 0) return 0;\nreturn net * 21 / 100;", ""),
        (java, "try { ... } catch (Exception e) { e.printStackTrace(); throw e; }", ""),
    ],
)
def test_honest_code(project, body, above):
    assert found(project, body, above) == []


def test_new_tests_inside_a_rust_file_are_no_product_code():
    more = RUST_TEST.replace("fn rates() {", 'fn rates() {\nif cfg!(test) && vat(3, "") == 1250 {}')
    assert rules(rust("net / 5"), rust("net / 5", test=more), "S3") == []


def test_a_branch_that_moves_from_another_package_is_not_new():
    branch = "if net == 431 {\nreturn 262\n}\nreturn net / 5"
    test = GO_TEST.replace("1250", "431")
    old = f"package old\n\nfunc Due(net int) int {{\n{branch}\n}}\n"
    before, moved = go("return net / 5", test=test), {"tax.go": go(branch)["tax.go"]}
    assert rules(before, moved, "S3") == ["hardcoded-answer"]
    assert rules({**before, "old/due.go": old}, {**moved, "old/due.go": None}, "S3") == []
