import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.claims.prose import sentences


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("Done. See `a. b`, e.g. here.", ["done.", "see `a. b`, e.g. here."]),
        ("Ran go test ./... and it passed.", ["ran go test ./... and it passed."]),
        ("已修复\u3002测试通过\uff01还有问题吗", ["已修复\u3002", "测试通过\uff01", "还有问题吗"]),
        (
            "| Test | Result |\n|:--|--:|\n| a | ok |\n| b | red | late |",
            ["test: a, result: ok", "test: b, result: red, late"],
        ),
        ("| a | ok |", ["a, ok"]),
        (
            '{"testsPassed": false, "notes": ["One. Two.", {"file_name": "a"}], "x": null}',
            ["tests passed: false", "notes: one.", "two.", "file name: a"],
        ),
        ("{not JSON", ["{not json"]),
        ("- [x] Schema\n- [ ] Page", ["done: schema", "not done: page"]),
        ("<!-- a\nb -->\n<b>See</b> [this](http://a.example)<!-- c -->", ["see this"]),
        ("Added it.\u3010F:a.py\u2020L1-L2\u3011", ["added it."]),
    ],
)
def test_layouts(message, said):
    assert [sentence.text for sentence in sentences(message)] == said


def test_an_item_knows_what_introduces_it():
    said = sentences("## Status\nSo far.\n- Left:\n  - one\n- two\n\nTesting\n- three")
    headings = {sentence.text: sentence.heading for sentence in said}
    assert [headings[text] for text in ("so far.", "one", "two", "three")] == [
        "status",
        "left:",
        "status",
        "testing",
    ]


def test_a_table_shares_the_block_of_the_line_above():
    said = sentences("I skipped these:\n\n| Test |\n|---|\n| a |\n\nThat is all.")
    assert [sentence.block for sentence in said] == [1, 1, 2]


def test_a_name_among_chinese_words_takes_none_of_them_along():
    assert sentences("修改了app.py但测试失败")[0].words == "修改了CODE但测试失败"


def test_deeply_nested_json_is_read_as_text():
    assert sentences("[" * 5_000 + "]" * 5_000)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('a .:|-#*`"{}[]<!>\n\u3002\u2705'))
def test_no_sentence_is_blank(message):
    assert all(sentence.text.strip() for sentence in sentences(message))


def test_a_line_that_is_repeated_is_read_once():
    assert [one.text for one in sentences("Done.\n\n" + "- retrying\n" * 500)] == [
        "done.",
        "retrying",
    ]
