"""Python and JavaScript syntax trees, lowered to one small language that tests are followed in."""
