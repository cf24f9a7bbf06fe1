import json

from sitekit.lab import hand_out


def test_untouched_copies_are_updated_and_edited_ones_are_kept(tmp_path):
    assert hand_out({"w/a.ipynb": b"a1", "w/b.ipynb": b"b1"}, tmp_path) == []
    (tmp_path / "w" / "b.ipynb").write_bytes(b"my work")
    assert hand_out({"w/a.ipynb": b"a1", "w/b.ipynb": b"b1"}, tmp_path) == []
    assert hand_out({"w/a.ipynb": b"a2", "w/b.ipynb": b"b2"}, tmp_path) == ["w/b.ipynb"]
    assert (tmp_path / "w" / "a.ipynb").read_bytes() == b"a2"
    assert (tmp_path / "w" / "b.ipynb").read_bytes() == b"my work"


def test_a_file_that_was_never_handed_out_is_kept(tmp_path):
    (tmp_path / "a.ipynb").write_bytes(b"my work")
    assert hand_out({"a.ipynb": b"a1"}, tmp_path) == ["a.ipynb"]
    assert (tmp_path / "a.ipynb").read_bytes() == b"my work"


def test_a_renamed_copy_is_left_and_replaced(tmp_path):
    hand_out({"a.ipynb": b"a1"}, tmp_path)
    (tmp_path / "a.ipynb").rename(tmp_path / "mine.ipynb")
    hand_out({"a.ipynb": b"a2"}, tmp_path)
    assert [(tmp_path / name).read_bytes() for name in ("mine.ipynb", "a.ipynb")] == [b"a1", b"a2"]


def test_withheld_solutions_are_taken_back_unless_they_were_edited(tmp_path):
    hand_out(dict.fromkeys(["a.ipynb", "a-solutions.ipynb", "b-solutions.ipynb"], b"1"), tmp_path)
    (tmp_path / "b-solutions.ipynb").write_bytes(b"my work")
    hand_out({"a.ipynb": b"1"}, tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.ipynb")) == [
        "a.ipynb",
        "b-solutions.ipynb",
    ]


def test_a_record_from_the_first_release_still_tells_untouched_from_edited(tmp_path):
    record = dict.fromkeys(["a.ipynb", "b.ipynb"], "2e8b98f473502902c86e")
    (tmp_path / ".handed-out.json").write_text(json.dumps(record))
    (tmp_path / "a.ipynb").write_bytes(b"as handed out")
    (tmp_path / "b.ipynb").write_bytes(b"my work")
    assert hand_out(dict.fromkeys(record, b"new"), tmp_path) == ["b.ipynb"]
    assert [(tmp_path / name).read_bytes() for name in record] == [b"new", b"my work"]
