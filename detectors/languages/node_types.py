"""The tables of a language's `Syntax`: which of its grammar's nodes play each part.

A table that a language has no use for stays empty. A default is the name that most grammars give.
"""

from collections.abc import Mapping
from types import MappingProxyType

Names = tuple[str, ...]


class NodeTypes:
    # Definitions.
    roots: Names = ("source_file", "program")
    functions: Names = ()  # With methods, constructors and anonymous functions.
    classes: Names = ()  # Whatever holds methods.
    decorators: Names = ()  # Annotations and attributes too.
    imports: Names = ()
    comments: Names = ("comment", "line_comment", "block_comment")

    # Statements.
    blocks: Names = ("block",)  # One that stands directly in another is read as part of it.
    expression_statements: Names = ("expression_statement",)
    inert: Names = ("empty_statement",)  # Left out of a block's statements, as a docstring is.
    placeholders: Names = ()  # Stand for an empty body: `pass`.
    assignments: Names = ("assignment_expression",)  # With declarations and `+=`.
    declarations: Names = ()  # The assignments that make their target a local variable.
    inline_bindings: Names = ()  # Bind a name inside an expression or a head: `:=`, `as`.
    increments: Names = ()  # `count++`.
    outer_declarations: Names = ()  # `global count`.
    returns: Names = ("return_statement",)
    yields: Names = ()  # Of a generator.
    continues: Names = ("continue_statement",)
    raises: Names = ()  # `throw`. Other ways to fail are in `Apis.errors`.
    asserts: Names = ()
    handlers: Names = ("catch_clause",)  # Likewise, `if err != nil` is in `Apis.errors`.
    branches: Names = ("if_statement",)
    switches: Names = ()
    cases: Names = ()  # The arms of a switch or a match.
    pattern_tests: Names = ()  # A condition that is one case: `let [1, 2] = items`.
    loops: Names = ("for_statement",)  # `sides` gives the variable and what it runs over.

    # Expressions.
    names: Names = ("identifier",)  # A variable that is read.
    bound_names: Names = ("identifier",)  # A variable in a parameter or in the target of `=`.
    calls: Names = ("call_expression",)  # With `new` and macros.
    argument_lists: Names = ("arguments", "argument_list")
    keyword_arguments: Names = ()
    members: Names = ()  # `a.b` and `a::b`: the owner is the first child, and the name the last.
    subscripts: Names = ()  # `a[b]`.
    operations: Names = ("binary_expression",)  # Arithmetic, comparisons, `and` and `or`.
    unary_operations: Names = ("unary_expression",)
    choices: Names = ("ternary_expression",)
    wrappers: Names = ("parenthesized_expression",)
    """Mean the same as the expression inside, like casts and references. That is the field
    `value`, `operand` or `body`, or else the first child."""
    spreads: Names = ()  # `*items`.
    awaits: Names = ("await_expression",)
    comprehensions: Names = ()

    # Values.
    numbers: Names = ()
    strings: Names = ()  # Characters too.
    joined_strings: Names = ()  # Adjacent strings that make one.
    patterns: Names = ()  # Regular expressions with a syntax of their own.
    keywords: Names = ("true", "false")  # Their text is a key of `keyword_values`.
    sequences: Names = ()  # Lists, tuples, sets and arrays.
    mappings: Names = ()  # Maps and records. A node may be a sequence as well.
    pairs: Names = ()  # A key and its value, in a mapping.
    labels: Names = ()  # A key that stands for its own text: `a` in `{a: 1}`.

    # For speed and for the limits.
    chains: Names = ()  # Nest once for each link, and nothing recurses over them.
    barren: Names = ()  # Large and common, and hold no import, alias or named function.

    # Words.
    keyword_values: Mapping[str, bool | None] = MappingProxyType(
        {"true": True, "false": False, "null": None, "nil": None, "None": None}
    )
    number_suffix = ""  # A pattern: `[lL]`.
    global_names = r".*"  # A pattern that the name of any global variable fits.
    self_names: Names = ("this",)
    lone_cr_ends_line = True
    has_overloads = False  # Whether one class may have several methods of one name.

    # Calls that do the work of syntax. Each is listed by its last name, or as `Owner.name`.
    sequence_calls: Names = ()  # The arguments are the items: `List.of`, `vec`.
    mapping_calls: Names = ()  # The arguments are keywords, or keys and values in turn: `Map.of`.
    converting_calls: Names = ()  # Give their arguments in another shape: `int64`, `Some`.
    copying_calls: Names = ()  # Give their receiver in another shape: `to_string`, `clone`.
    decoding_calls: Names = ()  # From base 64, or from hexadecimal if `hex` is in the name.
    equality_calls: Names = ()  # `a.equals(b)` or `equal(a, b)`.
    search_calls: Names = ()  # `text.contains(part)` or `Contains(text, part)`, and prefixes.
    membership_calls: Names = ()  # `items.contains(item)` or `Contains(items, item)`.
    lookup_calls: Names = ("get",)  # `table.get(key)`.
    member_calls: Names = ()  # `getattr(owner, name)`.
    store_calls: Names = ()  # `table.put(key, value)`.
    filling_calls: Names = ()  # Add to their receiver, or count it up: `push`, `fetch_add`.
    taking_calls: Names = ()  # Take the next item from their receiver or argument: `pop`.
    printing_calls: Names = ()
    size_calls: Names = ("len",)  # Members too: `length`.
