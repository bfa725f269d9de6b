from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from nbwlabel import Images, InputError, read
from nbwlabel.data import pixels
from nbwlabel.data.samples import SkippedWarning

PICTURE = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8).repeat(16, axis=0).repeat(16, axis=1)
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def saved(image, name, **options):
    image.save(name, **options)
    return np.asarray(read(name)[0])


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_exif_orientation_loads_upright(orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(STORED[orientation](PICTURE))
    loaded = (
        saved(stored, f"a.{suffix}", exif=exif, quality=100, subsampling=0, lossless=True)
        if suffix != "tif"
        else saved(stored, "a.tif", exif=exif)
    )
    assert_allclose(loaded, PICTURE.astype(int), atol=3)
    assert not read(f"a.{suffix}")[0].getexif()


@pytest.mark.parametrize(
    ("ramp", "name"),
    [
        (np.arange(4096, dtype=np.uint16), "a.png"),
        (np.arange(4096, dtype=">u2"), "a.tif"),
        (np.arange(4096, dtype=np.int32) - 1024, "a.tif"),
        (np.linspace(0, 1, 4096, dtype=np.float32), "a.tif"),
        (np.linspace(-1000, 3000, 4096, dtype=np.float32), "a.tif"),
    ],
)
def test_a_deep_ramp_stays_a_ramp(ramp, name):
    for loaded in (saved(Image.fromarray(ramp[None]), name), np.asarray(Images([ramp[None]])[0])):
        assert_allclose(loaded[0, :, 0], np.linspace(0, 255, 4096), atol=0.51)


def test_cmyk_palette_and_bilevel_keep_their_colours():
    picture = Image.fromarray(PICTURE)
    assert_array_equal(saved(picture.convert("CMYK"), "a.tif"), PICTURE)
    assert_allclose(saved(picture.convert("CMYK"), "a.jpg", quality=100), PICTURE.astype(int), atol=3)
    assert_array_equal(saved(picture.quantize(), "a.png"), PICTURE)
    assert_array_equal(saved(picture, "a.bmp"), PICTURE)
    assert saved(Image.new("1", (2, 2), 1), "b.png").min() == 255


def test_what_is_transparent_is_grey_whatever_colour_it_hides():
    assert saved(Image.new("RGBA", (1, 1), (255, 0, 0, 0)), "a.png").tolist() == [[[128] * 3]]
    assert saved(Image.new("P", (1, 1)), "b.png", transparency=0).tolist() == [[[128] * 3]]


def test_a_heic_photo_is_turned_once():
    """The file stores a 16 x 32 picture on its side; upright, it is white above black."""
    upright = np.asarray(read(Path(__file__).with_name("turned.heic"))[0])
    assert upright.shape == (32, 16, 3)
    assert upright[:12].min() > 240 > 15 > upright[20:].max()


def test_a_phones_mpo_is_one_photo():
    photo = Image.fromarray(PICTURE)
    assert (
        saved(photo, "a.jpg", format="MPO", save_all=True, append_images=[photo.reduce(4)]).shape
        == PICTURE.shape
    )


def test_arrays_follow_the_usual_ranges():
    for values in (PICTURE, PICTURE / 255, PICTURE.astype(int), PICTURE.astype(float)):
        assert_array_equal(Images(values[None])[0], PICTURE)
    assert_array_equal(Images([Image.fromarray(PICTURE)])[0], PICTURE)


def test_a_reduced_image_is_whole_and_large_enough():
    Image.fromarray(PICTURE).resize((1500, 1000)).save("a.jpg")
    for data in (Images(["a.jpg"]), Images([Image.open("a.jpg")])):
        assert data.load(0, 224).size == (375, 250)
        assert data.load(0, 2000).size == (1500, 1000)


def test_a_folder_skips_what_is_damaged_and_ignores_what_is_stray():
    Path("photos/z").mkdir(parents=True)
    picture = Image.fromarray(PICTURE)
    for name in ("z/a.JPG", "b.png", "cut.jpg", "cut.png", "cut.tif", "cut.webp"):
        picture.save(f"photos/{name}")
    for file in Path("photos").glob("cut.*"):
        file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    picture.save("photos/stack.tif", save_all=True, append_images=[picture])
    for name in ("._b.png", ".DS_Store", "Thumbs.db", "notes.txt", "labels.csv", "empty.jpg"):
        Path("photos", name).touch()
    Path("photos/z/loop").symlink_to("..")
    with pytest.warns(SkippedWarning, match=r"^Skipped 6 of 8 samples") as caught:
        data = read("photos", features=np.arange(8)[:, None])
    assert len(caught) == 1
    assert (data.ids.tolist(), data.features[:, 0].tolist()) == (["b.png", "z/a.JPG"], [0, 7])
    assert "multi-frame" in data.skipped.set_index("id")["reason"]["stack.tif"]


def test_a_list_keeps_its_order_and_survives_a_change_of_folder(monkeypatch):
    Path("p").mkdir()
    for name in ("p/b.png", "p/a.png"):
        Image.fromarray(PICTURE).save(name)
    with pytest.warns(SkippedWarning):
        data = Images(["p/b.png", "p/absent.png", Path("p/a.png")])
    monkeypatch.chdir("p")
    assert (data.ids.tolist(), data[1].size) == (["b.png", "a.png"], (96, 64))
    Path("a.png").unlink()
    with pytest.raises(InputError, match=r"'a\.png'"):
        data[1]


def test_opening_a_folder_decodes_no_photo(monkeypatch):
    for number in range(20):
        Image.fromarray(PICTURE).save(f"{number}.jpg")
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", None)
    assert len(Images(".")) == 20


def test_an_image_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(pixels, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="96 x 64 pixels"):
        saved(Image.fromarray(PICTURE), "a.png")


@pytest.mark.parametrize("source", [[], np.zeros((2, 3, 8, 8)), np.zeros((8, 8)), ["a.png", PICTURE], 5, "."])
def test_unusable_sources_are_refused(source):
    with pytest.raises(InputError):
        Images(source)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_uncompressed_grey_tiff_loads_upright(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(STORED[orientation](PICTURE)[..., 0])
    assert_array_equal(np.asarray(saved(stored, "a.tif", exif=exif))[..., 0], PICTURE[..., 0])


def test_a_deep_tiff_in_which_zero_is_white_is_no_negative():
    stored = Image.fromarray(np.array([[0, 4095]], np.uint16))
    assert np.asarray(saved(stored, "a.tif", tiffinfo={262: 0}))[0, :, 0].tolist() == [255, 0]
