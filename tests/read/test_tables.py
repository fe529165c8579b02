import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tellwhy.read import tables
from tellwhy.read.tables import delimited, nsl_kdd, read_pieces, read_table

CLEAN = 'size,ratio,note,label\n1200,0.5,café,good\n33000,1234.5,"two, three",bad\n7,,x,good\n'
ROWS = [
    {"size": 1200, "ratio": 0.5, "note": "café", "label": "good"},
    {"size": 33000, "ratio": 1234.5, "note": "two, three", "label": "bad"},
    {"size": 7, "ratio": None, "note": "x", "label": "good"},
]
GERMAN = "size;ratio;note;label\n1.200;0,5;café;good\n33.000;1.234,5;two, three;bad\n7;;x;good\n"
ARFF = """% a comment
@RELATION sizes
@attribute size numeric
@attribute 'ratio' real
@attribute note string
@attribute label {good, bad}
@data
1200, 0.5, café, good
33000,1234.5,'two, three',bad
{0 7, 1 ?, 2 x}
"""


def written(write):
    buffer = io.BytesIO()
    write(pl.DataFrame(ROWS), buffer)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "german": GERMAN.encode(),
    "pipes": GERMAN.replace(";", "|").encode(),
    "tabs": GERMAN.replace(";", "\t").encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').replace("1234.5", "1 234.5").encode(),
    "title": f"Export, March\n\n{CLEAN}".encode(),
    "padded title": f"Export,,,\n,,,\n{CLEAN},,,\n  \n".encode(),
    "units": CLEAN.replace("label\n", "label\nbytes,%,,\n").encode(),
    "totals": f"{CLEAN}Total,,,\n".encode(),
    "spaces": CLEAN.replace(",", ", ").replace(",  ", ", ").encode(),
    "repeated header": CLEAN.replace("7,,", "size,ratio,note,label\n7,n/a,").encode(),
    "markdown": f"```csv\n{CLEAN}```\n".encode(),
    "markdown tabs": f"```\n{GERMAN}```".replace(";", "\t").encode(),
    "markdown json": f"```json\n{json.dumps(ROWS)}\n```\n".encode(),
    "json lines": "\n".join(map(json.dumps, ROWS)).encode("utf-8-sig"),
    "json": json.dumps(ROWS).encode(),
    "arff": ARFF.encode(),
    "parquet": written(pl.DataFrame.write_parquet),
    "gzipped parquet": gzip.compress(written(pl.DataFrame.write_parquet)),
    "xlsx": written(lambda table, file: table.write_excel(file, position="B3")),
}


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "table"
        path.write_bytes(data)
        return read_table(path)

    return read


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, form):
    assert read(SAVED[form]).to_dicts() == ROWS


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(tables, "_PIECE_LETTERS", 300)
    monkeypatch.setattr(tables, "_PIECE_ROWS", 20)
    monkeypatch.setattr(delimited, "_SAMPLE_LETTERS", 300)


@pytest.mark.parametrize("form", ["csv", "ndjson", "parquet"])
def test_a_table_in_pieces_is_the_same_table(small_pieces, form):
    table = pl.DataFrame({"n": range(200), "text": ['a "b",\nc\n\nd', "e"] * 100})
    file = io.BytesIO()
    getattr(table, f"write_{form}")(file)
    pieces = list(read_pieces(file.getvalue()))
    assert len(pieces) > 3
    assert pl.concat(pieces).equals(table)


def test_later_pieces_keep_the_header_and_marks_of_the_first(small_pieces):
    header, rows = "size;note\n", '1.200;5" disk\n' * 100
    text = f"Export\n{header}0,5;x\n{rows}{header}{rows}Total;\n"
    sizes = [size for piece in read_pieces(text.encode()) for size in piece["size"]]
    assert sizes == [0.5, *[1200] * 200]


def test_an_error_in_a_later_piece_names_its_row_in_the_file(small_pieces):
    with pytest.raises(ValueError, match="row 302 of the file has 3 values"):
        read_table(b"a,b\n" + b"1,2\n" * 300 + b"3,4,5\n")


def test_a_word_among_decimal_commas_costs_only_itself(read):
    table = read(b"share;label\n" + b"1.000,5;x\n" * 20 + b"about 100;y\n")
    assert table["share"].to_list() == ["1000.5"] * 20 + ["about 100"]


def test_a_decimal_comma_after_many_whole_numbers_is_no_thousands_mark(read):
    assert read(b"share;label\n" + b"0;x\n" * 1500 + b"0,5;y\n")["share"][-1] == 0.5


def test_a_quote_in_a_tab_separated_text_swallows_no_rows(read):
    table = read(b'label\ttext\nham\t"Hi there\nspam\tWin\nham\tbye"\nham\t"a ""b"""\n')
    assert table["text"].to_list() == ['"Hi there', "Win", 'bye"', 'a "b"']


def test_a_text_that_looks_like_a_fence_keeps_its_row(read):
    assert read(b"text,label\n```,spam\nHi,ham\n")["text"].to_list() == ["```", "Hi"]


def test_one_column_keeps_its_commas(read):
    links = ["http://a.example/", "http://b.example/1,2", "http://c.example/"]
    assert read("\n".join(["url", *links]).encode())["url"].to_list() == links


@pytest.mark.parametrize("cells", ["(5)|(1,234.5)|7.5|2-", "(5)|(1.234,5)|7,5|2-"])
def test_negatives_as_accountants_write_them(read, cells):
    rows = "".join(f"{cell};x\n" for cell in cells.split("|"))
    assert read(f"sum;label\n{rows}".encode())["sum"].to_list() == [-5, -1234.5, 7.5, -2]


@pytest.mark.parametrize("name", ["Größe", "durée;catégorie", "tamaño", "temp °C;µs"])
def test_a_few_accents_among_many_numbers_are_western(read, name):
    names = ["Nr", *name.split(";"), "proto"]
    rows = "".join(f"{n};" * (len(names) - 1) + "tcp\n" for n in range(400))
    assert read(f"{';'.join(names)}\n{rows}".encode("cp1252")).columns == names


def test_addresses_are_not_numbers_with_thousands_points(read):
    assert read(b"ip;share\n192.168.100.200;0,5\n").row(0) == ("192.168.100.200", 0.5)


def test_a_saved_index_and_a_repeated_name_get_names_of_their_own(read):
    assert read(b",a,a,label\n0,1,2,x\n1,3,4,y\n").columns == ["column_1", "a", "a.1", "label"]


def test_json_lines_may_nest_and_hold_what_python_writes_for_nan(read):
    table = read(b'{"a": {"b": 1.5}, "c": "NaN \\" NaN"}\n{"a": {"b": NaN}, "c": "x"}\n')
    assert table["a.b"].cast(float).fill_nan(-1).to_list() == [1.5, -1]
    assert table["c"][0] == 'NaN " NaN'


def test_the_largest_sheet_is_read_and_named(read, caplog):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        workbook.add_worksheet("About").write("A1", "Exported in March")
        pl.DataFrame(ROWS).write_excel(workbook, worksheet="Rows")
    assert read(file.getvalue()).to_dicts() == ROWS
    assert "'Rows'" in caplog.text


def test_nsl_kdd_gets_its_names_and_loses_its_difficulty(read):
    table = read(("0,tcp,http,SF," + "0," * 37 + "neptune,21\n").encode() * 3)
    assert table.columns == [*nsl_kdd.FEATURES, "label"]
    assert table["label"].to_list() == ["neptune"] * 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\x7fELF\x02\x01\x01\0\0\xff", "is not text"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "row 3 of the file has 3 values"),
        (b"a;b\n1,200;x\n7;y\n", "'1,200' in column 'a' could hold a decimal comma"),
        (b'{"a": 1}\n{"a": 2,}\n', "line 2 is not a JSON record"),
        (SAVED["gzip"][:-9], "ended before"),
        (SAVED["parquet"][:-9], "parquet"),
        (SAVED["xlsx"][:-99], "cannot be read as a table"),
        (b"@relation x\n@attribute a real\n@data\n1,2\n", "2 values for 1 attributes"),
    ],
)
def test_bad_tables_name_the_cause(read, data, cause):
    with pytest.raises(ValueError, match=cause):
        read(data)


@settings(max_examples=40)
@given(
    rows=st.lists(
        st.tuples(st.integers(-(10**9), 10**9), st.text(' ,;|\t\n"é', max_size=6)), min_size=1
    ),
    separator=st.sampled_from(",;|\t"),
)
def test_whatever_a_csv_writer_writes_is_read_back(read, rows, separator):
    # In TSV, a quoted line break followed by a tab is the same bytes as two unquoted rows.
    assume(separator != "\t" or not any("\t" in text.partition("\n")[2] for _, text in rows))
    rows = [(number, f"<{text}>") for number, text in rows]
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows([("n", "text"), *rows])
    assert read(file.getvalue().encode()).rows() == rows
