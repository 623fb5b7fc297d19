import shutil
import sys

import pytest

from clevr_change import ClevrChangeError, UsageError, export_dataset
from clevr_change.exports.run import FORMATS
from clevr_change.storage import locks
from clevr_change.storage.folder import Folder
from tests.support.files import editing, fingerprint, image_path, mask_path
from tests.support.running import cli


@pytest.mark.parametrize("name", FORMATS)
def test_an_unfinished_dataset_is_refused_with_what_is_missing(rendered_copy, name):
    image_path(rendered_copy, 3, "after").unlink()
    mask_path(rendered_copy, 4).unlink()
    with pytest.raises(ClevrChangeError, match=r"(?s)CLEVR_semantic_000003.*masks/before.*render"):
        export_dataset(rendered_copy, name)
    assert not (rendered_copy / "exports").exists()


@pytest.mark.parametrize("name", ["parquet", "webdataset", "coco", "chat"])
def test_an_export_that_fails_half_way_leaves_the_earlier_one(rendered_copy, name):
    export_dataset(rendered_copy, name)
    before = fingerprint(rendered_copy, ["exports/**/*"])
    assert cli("export", rendered_copy, "--format", name).stdout.strip().endswith(f"exports/{name}")
    shutil.copy(image_path(rendered_copy, 8), image_path(rendered_copy, 9))
    with pytest.raises(ClevrChangeError, match=r"000009\.png is the picture of another scene"):
        export_dataset(rendered_copy, name)
    assert fingerprint(rendered_copy, ["exports/**/*"]) == before


def test_no_one_elses_files_are_replaced(rendered_copy, tmp_path):
    (export_dataset(rendered_copy, "chat") / "notes.txt").write_text("mine")
    (rendered_copy / "labels.h5").write_text("mine")
    before = fingerprint(rendered_copy, ["*", "exports/**/*", "images/*"])
    for to in (
        None,
        rendered_copy,
        tmp_path,
        rendered_copy / "images" / "x",
        rendered_copy / "labels.h5",
    ):
        with pytest.raises(UsageError):
            export_dataset(rendered_copy, "chat", to=to)
    with pytest.raises(ClevrChangeError, match=r"labels\.h5 was not made by this export"):
        export_dataset(rendered_copy, "duda")
    assert fingerprint(rendered_copy, ["*", "exports/**/*", "images/*"]) == before


@pytest.mark.parametrize(
    ("name", "module"), [("duda", "h5py"), ("parquet", "pyarrow"), ("coco", "pycocotools.mask")]
)
def test_a_missing_package_comes_with_its_command(rendered_copy, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ClevrChangeError, match=f"pip install '?{module.partition('.')[0]}"):
        export_dataset(rendered_copy, name)


@pytest.mark.parametrize("name", ["coco", "clevr"])
def test_formats_that_need_records_say_so(released_layout, name):
    with pytest.raises(ClevrChangeError, match="needs scene records"):
        export_dataset(released_layout, name)


def test_an_edited_export_or_another_formats_is_kept(rendered_copy):
    folder = export_dataset(rendered_copy, "parquet")
    with pytest.raises(UsageError, match="not from a chat export"):
        export_dataset(rendered_copy, "chat", to=folder)
    (folder / "images").symlink_to(rendered_copy / "images")
    with pytest.raises(UsageError, match="holds images"):
        export_dataset(rendered_copy, "parquet")
    (folder / "README.md").write_text("my card")
    with pytest.raises(UsageError, match=r"holds README\.md"):
        export_dataset(rendered_copy, "parquet")
    (export_dataset(rendered_copy, "duda") / "vocab.json").write_text("{}")
    with pytest.raises(ClevrChangeError, match=r"vocab\.json .*edited"):
        export_dataset(rendered_copy, "duda")


def test_a_folder_that_is_being_captioned_is_refused(rendered_copy):
    with locks.exclusive(Folder(rendered_copy)), pytest.raises(ClevrChangeError, match="Another"):
        export_dataset(rendered_copy, "chat")


def test_gaps_in_the_released_layout_are_named(released_layout, capsys):
    (released_layout / "change_captions_with_bbox.json").unlink()
    with editing(released_layout / "change_captions.json") as captions:
        del captions["CLEVR_default_000001.png"]
    with pytest.raises(ClevrChangeError, match=r"no caption for 000001\.png"):
        export_dataset(released_layout, "webdataset")
    assert "every box is null" in capsys.readouterr().err
