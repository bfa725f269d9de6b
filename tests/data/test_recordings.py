"""WFDB, EDF, NumPy and .ts files, and folders of series or reports."""

import datetime
from pathlib import Path

import edfio
import numpy as np
import pytest
import wfdb
from numpy.testing import assert_allclose, assert_array_equal

from nbwlabel import Images, InputError, read
from nbwlabel.data.samples import SkippedWarning

nan = np.nan


def save_wfdb(name="rec"):
    """Three frames a second: two ECG samples and one of pressure in each. -32768 marks no reading."""
    Path(f"{name}.hea").write_text(
        f"{Path(name).name} 2 3 3 10:00:00 13/03/2024\n"
        f"{Path(name).name}.dat 16x2 100/mV 16 0 0 0 0 II\n{Path(name).name}.dat 16 2/mmHg 16 0 0 0 0 ABP\n"
    )
    np.array([10, 20, 160, 30, -32768, 170, 50, 60, 180], "<i2").tofile(f"{name}.dat")


def save_files(folder, contents):
    for name, content in contents.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("path", ["rec", "rec.hea", "rec.dat"])
def test_wfdb_keeps_every_sample_of_its_fastest_channel(path):
    save_wfdb()
    data = read(path)
    assert (data.rate, data.channels, data.units) == (6, ["II", "ABP"], ["mV", "mmHg"])
    assert_allclose(data[0].T, [[0.1, 0.2, 0.3, nan, 0.5, 0.6], [80, 80, 85, 85, 90, 90]])
    assert data.windows(["2024-03-13 10:00:00.5"], 1 / 6)[0][0, 1] == 85


def test_a_chosen_wfdb_channel_keeps_its_own_rate_and_annotations_come_along():
    save_wfdb()
    wfdb.wrann("rec", "atr", np.array([1, 2]), ["N", "V"])
    data = read("rec", channels="abp")
    assert (data.rate, data[0][:, 0].tolist()) == (3, [80, 85, 90])
    assert data.annotations[["at", "text"]].to_numpy().tolist() == [[1 / 3, "N"], [2 / 3, "V"]]
    with pytest.raises(InputError, match="'V5'"):
        read("rec", channels="V5")


def test_edf_gives_rates_units_and_annotations_but_not_the_patient():
    signals = [
        edfio.EdfSignal(np.arange(40.0), 4, label="Flow", physical_dimension="L/s"),
        edfio.EdfSignal(np.arange(90.0, 100), 1, label="SpO2", physical_dimension="%"),
    ]
    marks = [edfio.EdfAnnotation(2, 3, "Apnea")]
    edfio.Edf(
        signals, patient=edfio.Patient(name="Doe"), starttime=datetime.time(23), annotations=marks
    ).write("a.edf")
    data = read("a.edf")
    assert (data.rate, data.channels, data.units, data.metadata.size) == (
        4,
        ["Flow", "SpO2"],
        ["L/s", "%"],
        0,
    )
    assert_allclose(data[0].T, [np.arange(40), np.arange(90, 100).repeat(4)], atol=1e-3)
    oximeter = read("a.edf", channels=["SpO2"])
    apneas = oximeter.windows(oximeter.annotations["at"], until=oximeter.annotations["until"])
    assert_allclose(apneas[0][:, 0], [92, 93, 94], atol=1e-3)
    assert oximeter.windows(["23:00:04"], 1)[0].item() == pytest.approx(94, abs=1e-3)


def test_ts_files_have_channels_unequal_lengths_and_gaps(read_text):
    data = read_text("#About\n@classLabel true a b\n@data\n1,?,3:4,5,6:a\n7,8:9:b\n", "set.ts")
    assert_array_equal(data[0].T, [[1, nan, 3], [4, 5, 6]])
    assert_array_equal(data[1].T, [[7, 8], [9, nan]])
    assert data.metadata["label"].tolist() == ["a", "b"]


def test_npz_brings_its_labels_ids_groups_and_rate():
    np.savez(
        "set.npz", X=np.eye(2, 5), y=[1, 0], ids=["a", "b"], groups=[7, 8], fs=125, classes=["no", "yes"]
    )
    data = read("set.npz")
    assert (data.metadata["label"].to_dict(), data.groups.tolist(), data.rate) == (
        {"a": 1, "b": 0},
        [7, 8],
        125,
    )


def test_an_arrays_shape_decides_what_it_holds_or_asks():
    np.save("photos.npy", np.zeros((2, 8, 8, 3), np.uint8))
    np.save("grey.npy", np.zeros((2, 28, 28)))
    np.save("tall.npy", np.zeros((5000, 2)))
    assert isinstance(read("photos.npy"), Images)
    assert read("grey.npy", kind="images")[0].size == (28, 28)
    assert read("tall.npy", layout="long")[0].shape == (5000, 2)
    for name in ("grey.npy", "tall.npy"):
        with pytest.raises(InputError, match="ambiguous"):
            read(name)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize(("save", "name"), [(np.save, "a.npy"), (np.savez, "a.npz")])
def test_reading_never_unpickles(save, name):
    save(name, np.array([Trap()]))
    with pytest.raises(InputError, match="pickled"):
        read(name)
    assert not Path("sprung").exists()


@pytest.mark.parametrize("suffix", ["edf", "hea", "npy", "npz", "xlsx", "parquet", "ts", "png", "dcm", "pkl"])
def test_a_damaged_file_is_named(read_text, suffix):
    with pytest.raises(InputError, match=f"damaged.{suffix}"):
        read_text("not what its name says", f"damaged.{suffix}")


def test_a_folder_has_a_series_for_each_file_and_skips_the_odd_ones():
    files = {
        "b/2.csv": "time,hr,spo2\n0,61,91\n2,62,92\n",
        "a.csv": "time,spo2,hr,label\n0,97,70,keep\n1,96,71,keep\n2,95,,keep\n",
        "c.csv": "time,resp\n0,12\n1,13\n",
        "d.csv": "",
        "._a.csv": b"\0\5",
        "README.txt": "Exported by hand.",
    }
    save_files("beds", files)
    with pytest.warns(SkippedWarning, match="2 of 4"):
        data = read("beds")
    assert (data.ids.tolist(), data.skipped["id"].tolist()) == (["a.csv", "b/2.csv"], ["c.csv", "d.csv"])
    assert (data.channels, data.rate, data.metadata["label"]["a.csv"]) == (["spo2", "hr"], 1, "keep")
    assert data[1].tolist() == [[91, 61], [91, 61], [92, 62], [92, 62]]


def test_a_folder_of_records_ignores_the_tables_beside_them():
    save_files("db", {"labels.csv": "id,label\n", "RECORDS": "a\nb\n"})
    save_wfdb("db/a")
    save_wfdb("db/b")
    assert read("db").windows(["10:00:00.5"], 1, of="b.hea")[0].shape == (6, 2)


def test_txt_files_are_series_if_they_hold_numbers():
    save_files("beats", {"a.txt": "0.5\n0.7\n0.1\n", "b.txt": "0.2\n0.3\n"})
    assert read("beats").lengths.tolist() == [3, 2]


def test_a_folder_of_reports():
    save_files(
        "notes", {"b.TXT": "\ufeffClear.\r\nStable.", "a/1.txt": "Effusion", "c.txt": b"\xe9", "x.json": "{}"}
    )
    with pytest.warns(SkippedWarning):
        data = read("notes")
    assert dict(zip(data.ids, data, strict=True)) == {"a/1.txt": "Effusion", "b.TXT": "Clear.\nStable."}
    assert "encoding=" in data.skipped["reason"][0]


@pytest.mark.parametrize("path", [".", "absent.csv"])
def test_nothing_to_read_is_an_error(path):
    with pytest.raises(InputError, match="Check the path"):
        read(path)


def test_a_number_that_is_fixed_in_each_file_of_a_folder_is_no_signal():
    Path("nights").mkdir()
    for apnea in (0, 1):
        Path(f"nights/{apnea}.csv").write_text(f"time,hr,apnea\n0,60,{apnea}\n1,62,{apnea}\n")
    data = read("nights")
    assert (data.channels, data[1].tolist(), data.metadata["apnea"].tolist()) == (
        ["hr"],
        [[60], [62]],
        [0, 1],
    )
