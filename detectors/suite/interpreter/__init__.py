"""Follow a test without running it.

Literals, loops, helpers and fixtures are worked out. Whatever the code under test would decide
stays a `Term`. No code of the project is ever executed.
"""
