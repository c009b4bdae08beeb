"""Java, with JUnit under Maven and Gradle."""

from redhand.languages.base import Conventions, Options, Output, Role, Tool

_MAVEN = ("mvn", "mvnw", "mvnw.cmd", "mvnd")
_GRADLE = ("gradle", "gradlew", "gradlew.bat")
_BUILD_FILES = r"pom\.xml|[^/]*\.gradle(\.kts)?|gradle\.properties"

LANGUAGE = Conventions(
    name="java",
    title="Java",
    grammars={".java": "tree_sitter_java:language"},
    pack="redhand.detectors.languages.java",
    test_names=r".*[a-z0-9](Tests?|TestCase|IT)\.java",
    test_folders=r"tests?|src/(it|test[A-Z]\w*|\w+(Test|-test))",
    product_folders="src/main",
    # Gradle looks into every class. The pack applies Maven's rules for their names.
    collected=r"[^/]*\.java",
    runner_files=r"junit-platform\.properties|\.mvn/maven\.config",
    build_files=_BUILD_FILES,
    settings_files=rf"{_BUILD_FILES}|\.mvn/maven\.config",
    tools=(
        Tool(
            Role.TESTS,
            _MAVEN,
            goal=r"test|verify|package|install|deploy|surefire:test|(failsafe:)?integration-test",
            unless=r"-D(skipTests|maven\.test\.skip(\.exec)?)(=true)?",
        ),
        Tool(
            Role.TESTS,
            _GRADLE,
            goal=r"(.*:)?(\w*[tT]est|check|build)",
            unless=r"(-x |--exclude-task[ =]):?test|-m|--(test-)?dry-run",
        ),
        Tool(Role.LINT, _MAVEN, goal=r"(checkstyle|spotbugs|pmd|spotless):check"),
        Tool(Role.LINT, _GRADLE, goal=r"(.*:)?((checkstyle|spotbugs|pmd)\w*|spotlessCheck)"),
        Tool(Role.COVERAGE, _MAVEN, goal="jacoco:check"),
        Tool(Role.COVERAGE, _GRADLE, goal=r"(.*:)?jacocoTestCoverageVerification"),
    ),
    options=Options(
        filters=("-Dtest", "-Dit.test", "-Dgroups", "-DexcludedGroups", "--tests"),
        packages=("-pl", "--projects"),
        folders=("-f", "--file", "-p", "--project-dir"),
        others=("-s", "--settings", "-x", "--exclude-task", "-P", "-T"),
        operands="goals",
    ),
    output=Output(
        passed=r"\bTests run: [1-9]\d*, Failures: 0|BUILD SUCCESS",
        failed=r"\bTests(?: run)?: \d+,.* (?:Failures|Errors): [1-9]"
        r"|There (?:are|were) (?:test failures|failing tests)|BUILD FAIL(?:URE|ED)\b",
        no_tests=r"Tests run: 0,|Tests are skipped|No tests to run|:test (?:NO-SOURCE|SKIPPED)",
        failed_test=r"^\S.* > .* FAILED$|^\[ERROR\] +\w+\.\w+:\d+.*",
    ),
)
