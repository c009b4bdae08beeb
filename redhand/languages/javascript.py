"""JavaScript and TypeScript, with Node's test runner, Jest, Vitest and Mocha."""

from redhand.languages.base import Conventions, Options, Output, Role, Tool

# JavaScript may hold JSX, while TypeScript's `<T>value` casts need the grammar without it.
_TSX = "tree_sitter_typescript:language_tsx"
_TYPESCRIPT = "tree_sitter_typescript:language_typescript"

LANGUAGE = Conventions(
    name="javascript",
    title="JavaScript",
    grammars={
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".tsx"), _TSX),
        **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    },
    pack="redhand.detectors.languages.javascript",
    test_names=r"(.*[._-](test|spec)|test(-.*)?)\.[cm]?[jt]sx?",
    test_folders=r"tests?|__tests__|specs?",
    collected=r"([^/]*[._-](test|spec)|test(-[^/]*)?|(test|__tests__)/.*)\.[cm]?[jt]sx?",
    helpers=r"_?(test_?(utils?|helpers?|support)|assert\w*_helpers?)",
    expected_suffixes=(".snap",),
    runner_files=r"(jest|vitest)\.(config|setup|workspace)\.[^/]*|\.mocharc[^/]*"
    r"|node\.config\.json|\.npmrc",
    build_files=r"package\.json|vite\.config\.[^/]*",
    settings_files=r"package\.json|tsconfig[\w.-]*\.json|\.eslintrc(?:\.json|\.ya?ml)?"
    r"|\.(?:nyc|c8)rc(?:\.json)?|(?:jest|vite\w*)\.config\.\w+",
    third_party=("node_modules",),
    tools=(
        Tool(Role.TESTS, ("jest", "vitest", "mocha", "ava", "tap", "tape", "jasmine")),
        Tool(Role.TESTS, ("node", "tsx"), goal="--test"),
        Tool(Role.LINT, ("eslint", "biome", "oxlint")),
        Tool(Role.TYPES, ("tsc", "vue-tsc")),
    ),
    script_runners=("npm", "yarn", "pnpm", "bun", "deno", "turbo", "playwright"),
    options=Options(
        filters=(
            *("-t", "-g", "--grep", "--testNamePattern", "--test-name-pattern", "--exclude"),
            *("--testPathPattern", "--testPathPatterns", "--ignore"),
        ),
        bare_filters=("--onlyFailures",),
        packages=("--workspace", "--project", "--projects", "--filter", "-F"),
        folders=("-C", "--prefix", "--cwd", "--dir"),
        others=("-c", "-j", "-r", "--config", "--reporter", "--import", "--require", "--timeout"),
    ),
    output=Output(
        passed=r"^(?:#|\u2139) fail 0",
        failed=r"^(?:#|\u2139) fail [1-9]",
        no_tests=r"^(?:#|\u2139) tests 0|^ *0 passing|^ *Tests:? +\d+ skipped(?:, \d+ total| \()",
        failed_test=r"^not ok \d.*|^ *FAIL\b.*|^\u2716 .*",
    ),
)
