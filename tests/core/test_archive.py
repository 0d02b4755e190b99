import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sequela.core.archive import read_archive, write_archive
from sequela.core.errors import DamagedError
from sequela.core.files import whole_file
from sequela.model.forms.form import Select

plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
nested = st.recursive(
    plain, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner)
)


@given(nested)
def test_plain_data_comes_back_as_it_went_in(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "value.zip"
    write_archive(path, {}, value)
    assert repr(read_archive(path)) == repr(value)


def test_a_field_of_the_wrong_type_is_refused(tmp_path):
    write_archive(tmp_path / "form.zip", {}, Select(np.array([0.5])))
    with pytest.raises(DamagedError, match="columns has the wrong type"):
        read_archive(tmp_path / "form.zip")


def test_an_entry_that_was_edited_and_zipped_again_is_refused(tmp_path):
    write_archive(tmp_path / "a.zip", {}, ["female", "male"])
    with zipfile.ZipFile(tmp_path / "a.zip") as old, zipfile.ZipFile(tmp_path / "b.zip", "w") as new:
        new.writestr("header.json", old.read("header.json"))
        new.writestr("contents.json", json.dumps(["male", "female"]))
    with pytest.raises(DamagedError, match="checksum"):
        read_archive(tmp_path / "b.zip")


def test_a_write_that_fails_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "kept.txt").write_text("old")
    with pytest.raises(OSError, match="full"), whole_file(tmp_path / "kept.txt") as scratch:
        scratch.write_text("half")
        raise OSError("the disk is full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.txt": "old"}
