// Colour for a line of code. A line is read alone, since a hunk can begin anywhere.

const LONGEST_COLOURED_LINE = 500;

function grammar(comment, keywords) {
  const string = /"""[^]*?(?:"""|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/.source;
  const keyword = `\\b(?:${keywords.replaceAll(" ", "|")})\\b`;
  const constant = /\b(?:\d[\w.]*|[Tt]rue|[Ff]alse|None|null|undefined)\b/.source;
  const name = /@[\w.]+|\b[A-Za-z_]\w*(?=\()/.source;
  const groups = Object.entries({ comment: comment.source, string, keyword, constant, name });
  return new RegExp(groups.map(([kind, source]) => `(?<${kind}>${source})`).join("|"), "g");
}

const GRAMMARS = [
  [
    /\.pyi?$/,
    grammar(
      /#.*/,
      "and as assert async await break class continue def del elif else except finally for from " +
        "global if import in is lambda nonlocal not or pass raise return try while with yield",
    ),
  ],
  [
    /\.[cm]?[jt]sx?$/,
    grammar(
      /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*[\s/].*/,
      "async await break case catch class const continue default delete else export extends " +
        "finally for from function if import in instanceof let new of return switch this throw " +
        "try typeof var while yield",
    ),
  ],
  [
    /\.(sh|bash|toml|ya?ml|ini|cfg|json)$/,
    grammar(/(?:^|\s)#.*/, "case do done elif else esac exit export fi for if then while"),
  ],
];

const grammarFor = (path) => GRAMMARS.find(([suffix]) => suffix.test(path))?.[1];

/** `text` as nodes, with the stretch from `changed[0]` to `changed[1]` marked. */
function coloured(text, tokens, changed = [0, 0]) {
  const found = tokens && text.length <= LONGEST_COLOURED_LINE ? [...text.matchAll(tokens)] : [];
  const spans = found.map(({ 0: token, index, groups }) => ({
    start: index,
    end: index + token.length,
    kind: Object.keys(groups).find((kind) => groups[kind]),
  }));
  const edges = [0, text.length, ...changed, ...spans.flatMap(({ start, end }) => [start, end])];
  const cuts = [...new Set(edges)].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((start, n) => {
    const piece = text.slice(start, cuts[n + 1]);
    const kind = spans.find((span) => span.start <= start && start < span.end)?.kind;
    const classes = [kind && `code-${kind}`, changed[0] <= start && start < changed[1] && "changed"];
    return classes.some(Boolean) ? h(`span.${classes.filter(Boolean).join(".")}`, piece) : piece;
  });
}
