import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from posecore.data.photos import content_hash, find_photos, load_photo, photo_size
from posecore.errors import PoseError


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright(tmp_path, save_photo, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save_photo(tmp_path / f"turned.{suffix}", exif=exif)
    with Image.open(save_photo(tmp_path / "plain.bmp")) as plain:
        plain.getexif()[0x0112] = orientation
        expected = np.asarray(ImageOps.exif_transpose(plain), float)

    assert photo_size(path) == ((120, 160) if orientation > 4 else (160, 120))
    assert np.abs(load_photo(path) - expected).mean() < 6
    assert load_photo(path, 40).shape == ((40, 30, 3) if orientation > 4 else (30, 40, 3))


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("L", 90, "jpg", (90, 90, 90)),
        ("1", 1, "png", (255, 255, 255)),
        ("RGBA", (0, 0, 0, 0), "png", (255, 255, 255)),
        ("LA", (0, 128), "png", (127, 127, 127)),
        ("P", (200, 10, 10), "png", (200, 10, 10)),
        ("CMYK", (0, 255, 255, 0), "jpg", (255, 0, 0)),
        ("CMYK", (255, 0, 0, 0), "tif", (0, 255, 255)),
        ("I;16", 32896, "png", (128, 128, 128)),
        ("I;16", 32896, "tif", (128, 128, 128)),
        ("F", 0.5, "tif", (128, 128, 128)),
    ],
)
def test_every_colour_mode_becomes_rgb(tmp_path, mode, colour, suffix, expected):
    Image.new(mode, (8, 6), colour).save(path := tmp_path / f"photo.{suffix}")
    photo = load_photo(path)
    assert (photo.shape, photo.dtype) == ((6, 8, 3), np.uint8)
    assert np.abs(photo - np.array(expected)).max() <= 2


def test_heic_is_turned_upright_once(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = np.zeros((64, 128, 3), np.uint8)
    stored[:, :64] = 255
    heif = pillow_heif.from_bytes("RGB", (128, 64), stored.tobytes())
    heif.save(path := tmp_path / "phone.HEIC", exif=exif.tobytes())
    photo = load_photo(path)
    assert photo_size(path) == (64, 128) == photo.shape[1::-1]
    assert photo[:60].min() > 200
    assert photo[68:].max() < 50


def test_content_decides_the_format_whatever_the_name(tmp_path, save_photo):
    path = save_photo(tmp_path / "été 写真 #1%.jpg", format="PNG")
    assert load_photo(path).shape == (120, 160, 3)


@pytest.mark.parametrize(("keep", "cause"), [(0, "not a JPEG"), (1500, "damaged"), (None, "No such file")])
def test_a_broken_photo_gives_one_line(tmp_path, save_photo, keep, cause):
    path = tmp_path / "broken.jpg"
    if keep is not None:
        path.write_bytes(save_photo(path).read_bytes()[:keep])
    with pytest.raises(PoseError, match=rf"\A.*broken.jpg: .*{cause}.*\Z"):
        load_photo(path)


@pytest.mark.parametrize("max_side", [None, 20])
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
def test_a_colour_profile_is_applied_and_a_damaged_one_ignored(tmp_path, suffix, max_side):
    usual = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = usual.replace(b"rXYZ", b"-XYZ").replace(b"bXYZ", b"rXYZ").replace(b"-XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    stored = (200, 120, 40)
    for profile, shown in ((usual, stored), (swapped, stored[::-1]), (swapped[:200], stored)):
        Image.new("RGB", (90, 70), stored).save(path := tmp_path / f"photo.{suffix}", icc_profile=profile)
        assert np.abs(load_photo(path, max_side) - np.array(shown)).max() <= 4


def test_too_many_pixels_are_refused_from_the_header(tmp_path, save_photo):
    data = bytearray(save_photo(path := tmp_path / "huge.png").read_bytes())
    data[16:24] = struct.pack(">II", 16_000, 16_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(PoseError, match="250 megapixels"):
        load_photo(path)


def test_photos_are_found_in_natural_order_without_hidden_or_other_files(tmp_path):
    photos = ["a/9.png", "a/10.png", "a b/1.webp", "img2.JPG", "IMG10.jpeg"]
    for name in [*photos, ".hidden.jpg", "._img2.JPG", ".cache/1.jpg", "__MACOSX/1.jpg", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "folder.jpg").mkdir()
    if os.name == "posix":
        (tmp_path / "a/loop").symlink_to(tmp_path)
        (tmp_path / "dangling.jpg").symlink_to(tmp_path / "nothing")
    assert find_photos(tmp_path) == [tmp_path / name for name in photos]


def test_the_hash_follows_content_not_name(tmp_path, save_photo):
    first, same, other = (save_photo(tmp_path / f"{n}.png", seed) for n, seed in enumerate((1, 1, 2)))
    assert content_hash(first) == content_hash(same) != content_hash(other)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_jpeg_decodes_as_pillow_shows_it_and_is_refused_when_cut_short(tmp_path, orientation):
    noise = np.random.default_rng(0).integers(0, 256, (50, 60, 3), np.uint8)
    exif, path = Image.Exif(), tmp_path / "photo.jpg"
    exif[0x0112] = orientation
    Image.fromarray(noise).resize((600, 500)).save(path, exif=exif)
    assert np.array_equal(load_photo(path), ImageOps.exif_transpose(Image.open(path)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(PoseError, match="damaged"):
        load_photo(path)


def test_a_photo_too_large_for_the_memory_is_not_called_damaged(tmp_path, save_photo, monkeypatch):
    path = save_photo(tmp_path / "large.jpg")
    monkeypatch.setattr(np, "empty", lambda *_: bytearray(1 << 60))
    with pytest.raises(PoseError, match="not enough memory"):
        load_photo(path)
