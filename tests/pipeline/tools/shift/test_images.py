import io

import numpy as np
import pytest
from PIL import Image

from tests.pipeline.tools.shift.study import (
    as_word_rows,
    copy_labeled_words,
    photograph,
    pixels,
    read,
    receipt,
    receipts,
    refusal,
    shift,
    write,
)

PIXELS_PER_UNIT = 2  # a page of 400 by 500 is drawn 1,000 pixels high


@pytest.fixture(scope="module")
def shifted(tmp_path_factory):
    """A page's copies, by shift."""
    folder = tmp_path_factory.mktemp("images")
    pages, output = write(folder / "in.parquet", receipts(1)), folder / "out"
    backgrounds = photograph(folder / "photographs" / "green.png")
    flags = ("--shift", "digits:1,merge,shuffle,background:1,warp:1", "--backgrounds", backgrounds)
    shift(pages, output, "--images", "render", "--copies", 2, *flags)
    answers = write(folder / "answers.parquet", copy_labeled_words(read(output / "pages/shuffle")))
    shift(pages, output, "--images", "render", "--predictions", answers)
    return {page["shift"]: page for page in read(output / "pages")}


def region(word, margin=0):
    x0, y0, x1, y1 = (PIXELS_PER_UNIT * corner for corner in word["box"])
    return slice(max(0, y0 - margin), y1 + margin), slice(max(0, x0 - margin), x1 + margin)


def ink(page):
    return pixels(page["image"]).max(axis=2) < 160


@pytest.mark.parametrize("name", ["original", "digits", "shuffle", "move", "warp"])
def test_every_box_holds_ink_and_all_ink_is_in_a_box(shifted, name):
    page = shifted[name]
    dark = ink(page)
    assert all(dark[region(word)].any() for word in page["words"])
    for word in page["words"]:
        dark[region(word, margin=1)] = False
    assert not dark.any()
    assert name == "original" or page["words"] != shifted["original"]["words"]


def test_a_changed_word_is_written_on_the_image_and_the_rest_is_untouched(shifted, tmp_path):
    before, after = shifted["original"], shifted["digits"]
    shift(
        write(tmp_path / "in.parquet", [receipt(0) | {"words": after["words"]}]),
        tmp_path / "out",
        "--images",
        "render",
        "--shift",
        "merge",
    )
    (drawn_afresh,) = read(tmp_path / "out/pages/original")
    assert (ink(after) == ink(drawn_afresh)).all()
    assert (ink(after) != ink(before)).any()


def test_a_moved_word_takes_its_ink_along(shifted):
    before, after = shifted["original"], shifted["move"]
    for old, new in zip(before["words"], after["words"], strict=True):
        assert (ink(before)[region(old)] == ink(after)[region(new)]).mean() > 0.97


def test_merge_leaves_the_image_alone(shifted):
    assert shifted["merge"]["image"] == shifted["original"]["image"]


def test_the_background_replaces_the_paper_and_keeps_the_ink(shifted):
    before, after = pixels(shifted["original"]["image"]), pixels(shifted["background"]["image"])
    assert (after[before.min(axis=2) == 255] == (40, 160, 90)).all()
    assert (after[before.max(axis=2) < 100] == before[before.max(axis=2) < 100]).all()


def scan(size=(800, 1000), kind="JPEG", mode="L"):
    file = io.BytesIO()
    Image.new(mode, size, "white").save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize("layout", [list, as_word_rows])
def test_an_image_in_a_struct_stays_in_one_and_a_page_may_lack_it(tmp_path, layout):
    pages = [
        receipt(0) | {"image": {"bytes": scan(), "path": "r0.jpg"}},
        receipt(1) | {"image": None},
    ]
    shift(write(tmp_path / "in.parquet", layout(pages)), tmp_path / "out", "--shift", "warp")
    first, *_, last = read(tmp_path / "out/pages/warp")
    assert pixels(first["image"]["bytes"]).shape == (1000, 800, 3)
    assert first["image"]["path"] is None and last["image"] is None


@pytest.mark.parametrize(
    ("mode", "kind"), [("1", "TIFF"), ("P", "PNG"), ("RGBA", "PNG"), ("CMYK", "JPEG")]
)
def test_paper_stays_white_in_any_kind_of_scan(tmp_path, mode, kind):
    image = scan(kind=kind, mode="RGB")
    file = io.BytesIO()
    Image.open(io.BytesIO(image)).convert(mode).save(file, kind)
    pages = write(tmp_path / "in.parquet", [receipt(0) | {"image": file.getvalue()}])
    shift(pages, tmp_path / "out", "--shift", "warp")
    assert np.min(pixels(read(tmp_path / "out/pages/warp")[0]["image"])) > 250


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"image": b"%PDF-1.7"}, (), "'r0': an image is not a whole PNG"),
        ({"image": "scans/r0.png"}, (), "must hold the bytes of an image file"),
        (
            {"image": scan((100, 100)), "page_width": float("nan")},
            (),
            "not in the pixels of the image",
        ),
        (
            {"words": [receipt(0)["words"][0] | {"text": "\U0010fffd"}]},
            ("--images", "render"),
            "--font",
        ),
        ({}, ("--images", "render", "--font", "absent.ttf"), "--font absent.ttf"),
    ],
    ids=["pdf", "path", "other units", "no glyph", "no font"],
)
def test_unusable_images_are_named(tmp_path, change, flags, message):
    pages = write(tmp_path / "in.parquet", [receipt(0) | change])
    assert message in refusal(pages, tmp_path / "out", "--shift", "warp", *flags)


def test_images_can_be_left_out(tmp_path):
    pages = write(tmp_path / "in.parquet", [receipt(0) | {"image": "scans/r0.png"}])
    shift(pages, tmp_path / "out", "--shift", "digits", "--images", "drop")
    assert "image" not in read(tmp_path / "out/pages")[0]


def test_a_drawn_page_says_how_large_it_is_in_the_units_of_its_boxes(tmp_path):
    pages = write(tmp_path / "in.parquet", [{"document_id": "a", "words": receipt(0)["words"]}])
    shift(pages, tmp_path / "out", "--images", "render", "--shift", "merge")
    (page,) = read(tmp_path / "out/pages/merge")
    assert (page["page_width"], page["page_height"]) == (356, 350)
    assert pixels(page["image"]).shape == (983, 1000, 3)
