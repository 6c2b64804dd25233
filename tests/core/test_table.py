import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.errors import InputError
from headsmith.core.table import parse_table, read_table

cells = st.text('ab ,;"\n|é', min_size=1, max_size=6).filter(lambda cell: cell == cell.strip())


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["", "\ufeff", "Cast, act one; draft\r\n\r\n", "sep=;\n"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_spreadsheet_dialect_gives_the_same_rows(rows, separator, preamble, ending):
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows([(" NAME", "Skin Seed", ""), ("", ""), *rows, ()])
    read = parse_table(preamble + text.getvalue(), "cast.csv")
    assert [row.cells for row in read] == [{"name": name, "skin_seed": seed} for name, seed in rows]


def test_rows_know_their_lines():
    assert [row.line for row in parse_table('Title\n\nname,notes\na,"two\nlines"\n\nb,\n', "x")] == [4, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age\n30\n", "no header row with a column called 'name'"),
        ("name,Age,age\n", "line 1: two columns have the same name"),
        ("name,ancestry\na,african=0.5,asian=0.5\n", "line 2: 'asian=0.5' is under no heading"),
        ('name,age\n"a,30\nb,40\n', "line 2: .*quotation marks"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text, "cast.csv")


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "cast.csv").write_bytes("name\nRené\n".encode("cp1252"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_table(path)
