import os

import joblib
import numpy as np
import pytest
from PIL import Image

from nbwlabel.data.images import Images
from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError
from nbwlabel.similarity.embedding import CHUNK_IMAGES, embed, squash
from tests.similarity.fake_encoder import Thumbnail, noise


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("NBWLABEL_CACHE", str(tmp_path / "cache"))
    return Thumbnail(tmp_path)


def test_rows_follow_the_images_and_duplicates_are_embedded_once(encoder):
    images = Images(noise(20)[np.random.default_rng(0).permutation(60) % 20])
    (vectors,) = embed(images, [encoder])
    np.testing.assert_array_equal(vectors, encoder.vectors(list(images)))
    assert (len(encoder.logged("pictures")), len(encoder.logged("loads"))) == (20, 1)


def test_a_renamed_file_is_not_embedded_again_but_an_edited_one_is(encoder, tmp_path):
    first, second = (Image.fromarray(pixels) for pixels in noise(2))
    first.save("a.png")
    embed(Images(["a.png"]), [encoder])
    (tmp_path / "a.png").rename("b.png")
    second.save("a.png")
    (vectors,) = embed(Images(["a.png", "b.png"]), [encoder])
    np.testing.assert_array_equal(vectors, encoder.vectors([second, first]))
    assert len(encoder.logged("pictures")) == 2


def test_each_image_is_decoded_once_for_the_encoders_that_lack_it(encoder, tmp_path, monkeypatch):
    images, other = Images(noise(20)), Thumbnail(tmp_path, side=3)
    expected = [one.vectors(list(images)) for one in (encoder, other)]
    embed(images.take(range(7)), [encoder])
    decoded, load = [], Images.load
    monkeypatch.setattr(Images, "load", lambda *arguments: decoded.append(1) or load(*arguments))
    for found, wanted in zip(embed(images, [encoder, other]), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)
    assert len(decoded) == len(encoder.logged("pictures")) == len(other.logged("pictures")) == 20


def test_an_interrupted_run_resumes_where_it_stopped(encoder, monkeypatch):
    images, run = Images(noise(5 * CHUNK_IMAGES)), Thumbnail.vectors

    def interrupt_the_third_chunk(self, pictures):
        if len(self.logged("pictures")) == 3 * CHUNK_IMAGES:
            raise KeyboardInterrupt
        return run(self, pictures)

    monkeypatch.setattr(Thumbnail, "vectors", interrupt_the_third_chunk)
    with joblib.parallel_config(n_jobs=1), pytest.raises(KeyboardInterrupt):
        embed(images, [encoder])
    monkeypatch.setattr(Thumbnail, "vectors", run)
    np.testing.assert_array_equal(embed(images, [encoder])[0], encoder.vectors(list(images)))
    assert len(encoder.logged("pictures")) == 6 * CHUNK_IMAGES


def test_nan_is_refused_and_never_cached(encoder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Thumbnail, "vectors", lambda _, pictures: np.full((len(pictures), 12), np.nan))
        with pytest.raises(InputError, match="gave NaN"):
            embed(Images(noise(2)), [encoder])
    assert np.isfinite(embed(Images(noise(2)), [encoder])[0]).all()


def test_other_weights_on_a_worker_are_refused(encoder, monkeypatch):
    identities = iter(["here", "there"])
    monkeypatch.setattr(Thumbnail, "identity", lambda _: next(identities))
    with pytest.raises(InputError, match="same weights folder"):
        embed(Images(noise(2)), [encoder])


def test_series_are_refused(encoder):
    with pytest.raises(InputError, match="needs Images, not TimeSeries"):
        embed(TimeSeries(np.eye(3)), [encoder])


@pytest.mark.parametrize("shape", [(50, 400), (400, 50)])
def test_the_corners_of_a_long_photo_reach_the_encoder(shape):
    pixels = np.zeros((*shape, 3), np.uint8)
    pixels[:10, :10], pixels[-10:, -10:] = (255, 0, 0), (0, 0, 255)
    (square,) = squash([Image.fromarray(pixels)], 224)
    assert (square[0, 0].tolist(), square[-1, -1].tolist()) == ([255, 0, 0], [0, 0, 255])


def test_a_dask_cluster_gives_the_same_rows_and_loads_once_per_worker(encoder):
    from distributed import Client

    images = Images(noise(20 * CHUNK_IMAGES))
    cluster = Client(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        (vectors,) = embed(images, [encoder])
        workers = {str(pid) for pid in cluster.run(os.getpid).values()}
    np.testing.assert_array_equal(vectors, encoder.vectors(list(images)))
    assert sorted(encoder.logged("loads")) == sorted(set(encoder.logged("pictures")))
    assert set(encoder.logged("loads")) <= workers
