import hashlib
import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nbwlabel import Images, InputError, Texts, TimeSeries, datasets
from nbwlabel.data.samples import SkippedWarning

nan = np.nan


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_hashes_never_change():
    """Users' answer files hold these. A change here orphans every answer ever given."""
    series = TimeSeries([[1, nan, 3]]).hashes[0]
    assert series == "5a1ae07613e927c6edebc3fc6e0cb75d57e8f254460246db9e81ff229fcac08a"
    assert series == sha256(b"series:1:" + struct.pack("<dQd", 1, 0x7FF8 << 48, 3))
    assert TimeSeries([[[1, 2], [3, 4]]]).hashes[0] == sha256(b"series:2:" + struct.pack("<4d", 1, 2, 3, 4))
    assert Texts(["e\u0301\r\nb\n"]).hashes[0] == sha256(b"text:\xc3\xa9 b")
    assert Images(np.array([[[1, 2]]], ">u2")).hashes[0] == sha256(b"image:1x2x1:uint16:\1\0\2\0")
    Image.new("RGB", (4, 4)).save("a.png")
    assert Images(["a.png"]).hashes[0] == sha256(Path("a.png").read_bytes())


def test_a_series_hash_ignores_container_padding_and_neighbours():
    alike = [
        TimeSeries([[0, nan, 3]]),
        TimeSeries(np.array([[-0.0, -nan, 3, nan], [1, 2, 3, 4]], np.float32), rate=5),
        TimeSeries(np.asfortranarray([[[0], [nan], [3]], [[1], [1], [1]]], ">f8")),
        TimeSeries(pd.DataFrame([[0, None, 3]], index=["a"])),
        TimeSeries([np.ma.masked_equal([0, 9, 3], 9), [7]]),
    ]
    assert len({data.hashes[0] for data in alike}) == 1
    assert TimeSeries([[nan, 0, 3]]).hashes[0] != alike[0].hashes[0]


def test_everything_stays_aligned_past_a_skipped_sample():
    with pytest.warns(SkippedWarning, match="1 of 3") as caught:
        data = Texts(["a", None, "c"], features=np.eye(3), groups=[7, 8, 9], metadata={"age": [1, 2, 3]})
    assert [warning.filename for warning in caught] == [__file__]
    assert list(data) == ["a", "c"]
    assert data.skipped["id"].tolist() == [1]
    assert data.features.argmax(axis=1).tolist() == [0, 2]
    assert data.groups.to_dict() == {0: 7, 2: 9}
    assert data.metadata["age"].tolist() == [1, 3]
    for truth in (["x", "y", "z"], ["x", "z"], pd.Series(["x", "y", "z"]), {2: "z", 0: "x"}):
        assert data.align(truth).to_dict() == {0: "x", 2: "z"}


@pytest.mark.parametrize("ids", [["p", "q", "r"], [1, 2, 3]])
def test_a_column_with_the_default_index_goes_by_order(ids):
    assert Texts(list("abc"), ids=ids).align(pd.Series(list("xyz"))).tolist() == list("xyz")


def test_truth_by_id_may_be_partial_or_have_spares():
    data = Texts(list("abc"), ids=[2, 0, 1])
    assert data.align(pd.Series(list("xyz"))).tolist() == list("zxy")
    assert data.align({0: "x"}).isna().tolist() == [True, False, True]
    assert data.align(dict(enumerate("wxyz"))).tolist() == list("ywx")
    assert data.take([0, 1]).align({1: "x", 2: "y"}).fillna("").tolist() == ["y", ""]


@pytest.mark.parametrize(
    ("truth", "message"),
    [(["x"], "1 rows, but the data has 2"), ({"7": "x", "100": "y"}, "such as '7'"), ("xy", "a sequence")],
)
def test_truth_that_cannot_be_matched_is_refused(truth, message):
    with pytest.raises(InputError, match=message):
        Texts(["a", "b"], ids=["007", "100"]).align(truth)


def test_take_keeps_ids_and_shares_no_memo():
    data = TimeSeries(
        [[1], [2, 2], [3, 3, 3]], ids=list("abc"), groups=list("ppq"), events=[[0, 1]] * 2 + [[1, 2]]
    )
    assert data.memo("key", lambda: 1) == data.memo("key", lambda: 2) == 1
    part = data.take([2, 0])
    assert (part.ids.tolist(), part.lengths.tolist(), part.groups.tolist()) == (
        ["c", "a"],
        [3, 1],
        ["q", "p"],
    )
    assert (part.position("a"), part.event(0), part.hashes[1]) == (1, (1, 2), data.hashes[0])
    assert part.memo("key", lambda: 3) == pickle.loads(pickle.dumps(data)).memo("key", lambda: 3) == 3
    with pytest.raises(InputError, match="No sample has the id 'b'"):
        part.position("b")


def test_a_few_images_are_pickled_without_their_pool():
    data = Images(np.random.default_rng(0).integers(0, 256, (500, 32, 32), np.uint8))
    sent = pickle.dumps(data.take([400, 3]))
    assert len(sent) < 10_000
    assert pickle.loads(sent).hashes == [data.hashes[400], data.hashes[3]]


def test_the_repr_gives_no_ids_or_values():
    assert repr(TimeSeries([[97, 98], [96]], ids=["smith", "jones"], rate=2)) == (
        "<TimeSeries: 2 series of 1 to 2 points at 2 Hz, 1 channel>"
    )


def test_simulated_alarms_are_imbalanced_centred_and_repeatable():
    data, truth = datasets.alarms(400)
    assert 0.15 < (truth == "keep").mean() < 0.4
    assert (data.rate, data.units, set(data.lengths), data.groups.nunique() > 4) == (1, ["%"], {140}, True)
    for position, values in enumerate(data):
        start, end = data.event(position)
        assert (start + end) // 2 == 70
        assert (values[start:end] < 90).all()
    assert data.hashes == datasets.alarms(400)[0].hashes != datasets.alarms(400, random_state=1)[0].hashes


def test_digits_are_dark_on_white():
    data, truth = datasets.digits(12)
    assert truth.tolist() == [*range(10), 0, 1]
    assert data[0].getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(("name", "ids"), [("file", ["a.csv", "b.csv"]), ("id", [7, 9])])
def test_a_table_with_a_column_of_the_ids_is_matched_by_it(name, ids):
    table = pd.DataFrame({name: ids[::-1], "patient": [20, 10]})
    data = TimeSeries([[1, 2], [3, 4]], ids=ids, metadata=table, features=table, groups="patient")
    assert (data.groups.tolist(), data.features.tolist()) == ([10, 20], [[10], [20]])
