import os
import stat

import pytest

from banksman.errors import InputError
from banksman.files import read_text, write_private
from banksman.tables import MissingColumns, read_table

CLEAN = "id,room_name,site\nhuddle-1,Zürich,london\nhuddle-2,Salle d\u2019été,paris\n"
CELLS = [
    {"id": "huddle-1", "room_name": "Zürich", "site": "london"},
    {"id": "huddle-2", "room_name": "Salle d\u2019été", "site": "paris"},
]


@pytest.fixture
def save(tmp_path):
    def save(content, encoding="utf-8"):
        path = tmp_path / "rooms.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


def rooms(path):
    return read_table(
        path, required=["id", "site"], optional=["room_name"], aliases={"site": ["office"]}
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(save, encoding, line_end):
    assert read_text(save(CLEAN.replace("\n", line_end), encoding)) == CLEAN


@pytest.mark.parametrize("text", ["", "é", "a\u200b\u200b\u200bb", "# ✓✓✓ ★★★", "会議室,東京"])
def test_short_or_odd_utf8_is_not_taken_for_another_encoding(save, text):
    assert read_text(save(text)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["id,name\n1,CaféRoom\n", "password: pa€sWörd", "21°C", "£5"])
def test_text_that_looks_nothing_like_prose_is_read_exactly(save, text, encoding):
    assert read_text(save(text, encoding)) == text


@pytest.mark.parametrize("content", [b"PK\x03\x04\x14\x00\x06\x00", bytes(range(256))])
def test_a_binary_file_is_refused_by_name(save, content):
    with pytest.raises(InputError, match=r"rooms\.csv: This is not a text file"):
        read_text(save(content))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Can't read") as caught:
            read_text(path)
        assert caught.value.file == path


def test_a_file_past_the_limit_is_refused(save):
    assert read_text(save("12345"), max_bytes=5) == "12345"
    with pytest.raises(InputError, match="limit of 5 bytes"):
        read_text(save("123456"), max_bytes=5)


def test_a_private_file_replaces_a_readable_one_and_leaves_no_draft(save, tmp_path):
    path = save("old")
    path.chmod(0o644)

    write_private(path, b"new")

    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_failed_private_write_is_named_and_leaves_no_draft(tmp_path):
    (tmp_path / "key").mkdir()
    with pytest.raises(InputError, match="key: Can't write"):
        write_private(tmp_path / "key", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["key"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in [";", "\t", "|", " , "]),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "Rooms; all sites, 2026\nSite,all\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("id,room_name,site", ' ID ,"Room Name",Office'),
        CLEAN.replace("london\n", "london\nid,room_name,site\n"),
    ],
)
def test_a_table_is_the_same_however_it_was_laid_out(save, text):
    assert [row.cells for row in rooms(save(text)).rows] == CELLS


def test_rows_are_numbered_as_a_spreadsheet_shows_them(save):
    table = rooms(save('sep=,\nRooms\n\nid,site\na,"two\nlines"\n\nb\n'))

    assert [(row.number, row.cells["site"]) for row in table.rows] == [(4, "two\nlines"), (6, "")]


def test_a_name_beats_its_alias_and_other_columns_are_kept(save):
    table = rooms(save("Office,ID,Site,Notes\nfirst floor,a,london,new\n"))

    assert table.columns == ["id", "site"]
    cells = {"id": "a", "site": "london", "Office": "first floor", "Notes": "new"}
    assert table.rows[0].cells == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Rooms\nid;city\na;b\n", "No column is named 'site'. The header has: id, city."),
        ("Rooms\nx;y\n1;2\n", "No column is named 'id' or 'site'. The header has: x, y."),
        ("", "The file has no header row."),
    ],
)
def test_a_missing_column_is_named_beside_those_found(save, text, message):
    with pytest.raises(MissingColumns) as caught:
        rooms(save(text))
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("id,site,ID\n", 1, "Columns 1 and 3 are both named 'id'"),
        ("id,site\na,london, UK\n", 2, "3 cells, but the header has 2"),
        ('id,site\na,b\nc,"london\nd,e\n', 3, "unclosed double quote"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_at_its_row(save, text, line, message):
    with pytest.raises(InputError, match=message) as caught:
        rooms(save(text))
    assert caught.value.line == line
