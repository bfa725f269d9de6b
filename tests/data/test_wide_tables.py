import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nbwlabel import InputError, TimeSeries, read

VALUES = np.random.default_rng(0).integers(85, 100, (10, 14))


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        (lambda i: i, None),
        (lambda i: f"t{i}", None),
        (lambda i: f"x_{i + 1}", None),
        (lambda i: f"V{i + 1}", None),
        (lambda i: f"spo2-{i + 1}", None),
        (lambda i: f"t{i - 7}", None),
        (lambda i: f"t{i:03}_spo2", None),
        (lambda i: i / 2, 2),
        (lambda i: f"{i * 4} ms", 250),
        (lambda i: f"{i / 360:.3f}s", 360),
        (lambda i: f"{(23 + (59 + i) // 60) % 24:02}:{(59 + i) % 60:02}:00", 1 / 60),
        (lambda i: pd.Timestamp("2024-03-01") + pd.Timedelta(seconds=i), 1),
    ],
)
def test_the_run_is_signal_and_other_numbers_are_metadata(name, rate):
    frame = pd.DataFrame(VALUES, columns=[name(i) for i in range(14)])
    frame = frame.assign(age=range(50, 60), mrn="0042", dx1=3, dx2=4, outcome=[0, 1] * 5)
    frame.insert(0, "id", range(100, 110))
    frame.to_csv("wide.csv")
    for data in (read("wide.csv"), TimeSeries(frame)):
        assert_array_equal(data.bridged()[..., 0], VALUES)
        assert data.rate == (rate and pytest.approx(rate, rel=0.02))
        assert data.metadata.loc[101, ["age", "mrn", "dx2", "outcome"]].tolist() == [51, "0042", 4, 1]
        assert f"signal: columns {name(0)} to {name(13)}" in repr(data)


def test_columns_go_in_the_order_of_their_numbers_and_a_missing_one_is_a_gap(read_text):
    assert_array_equal(read_text("t0,t1,t4,t2\n5,6,9,7\n")[0][:, 0], [5, 6, 7, np.nan, 9])


def test_runs_of_the_same_numbers_are_channels(read_text):
    content = "spo2_0,hr_0,spo2_1,hr_1,spo2_2,hr_2\n97,60,96,61,95,62\n"
    data = read_text(content)
    assert (data.channels, data[0].tolist()) == (["spo2", "hr"], [[97, 60], [96, 61], [95, 62]])
    assert read_text(content, channels="HR")[0][:, 0].tolist() == [60, 61, 62]


def test_a_frames_index_gives_the_ids_and_channels_names_the_signal():
    data = TimeSeries(pd.DataFrame(VALUES[:2], index=["a", "b"]), channels="SpO2", rate=1)
    assert (data.ids.tolist(), data.channels, data.lengths.tolist()) == (["a", "b"], ["SpO2"], [14, 14])


def test_a_patient_column_gives_the_groups_and_an_event_time_is_no_clock():
    frame = pd.DataFrame(VALUES).add_prefix("t").assign(patient_id=[1, 2] * 5, time=range(10), verdict="keep")
    data = read(frame, label="verdict")
    assert (len(data), data.groups.tolist(), data.metadata["label"][0]) == (10, [1, 2] * 5, "keep")


def test_sentinels_become_gaps(read_text):
    assert_array_equal(
        read_text("t0,t1,t2,t3\n97,0,off,95\n", missing=[0, "off"])[0].T, [[97, np.nan, np.nan, 95]]
    )


def test_a_table_with_no_header_loses_no_row(read_text):
    assert [row.size for row in read_text("97,96,98\n95,94\n93,95,92,91\n")] == [3, 2, 4]
    assert read_text("a,97,96,98\nb,95,94,99\n").ids.tolist() == ["a", "b"]
    assert read_text("97,96,98,keep\n95,94,99,keep\n", label=-1).metadata["label"].tolist() == ["keep"] * 2


@pytest.mark.parametrize("name", ["Beats_TRAIN.tsv", "beats.tsv", "Beats_TEST.txt"])
def test_the_first_column_of_a_ucr_file_is_the_label(read_text, name):
    data = read_text("-1\t0.5\t0.1\t0.7\n1\t0.2\t0.9\tNaN\n1\t0.3\t0.2\t0.4\n", name)
    assert (data.metadata["label"].tolist(), data.lengths.tolist()) == ([-1, 1, 1], [3, 2, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0.5,0.1,0.7,1\n0.2,0.9,0.3,0\n", "column 3 is ambiguous"),
        ("1001,97,95,96\n1002,94,96,93\n", "column 0 is ambiguous"),
        ("400,410,420,430,440\n1,5,2,6,3\n", "header=1 or header=False"),
        ("age,weight\n50,70\n60,80\n", "Cannot tell the signal"),
        ("a0,a1,a2,a3,b0,b1,b2,id\n1,2,3,4,5,6,7,x\n", "channels="),
        ("id,time,acc1,acc2\n1,0,5,6\n2,1,7,8\n", "layout="),
        ("time,t1,t2\n0,36.5,37\n1,36.6,37\n", "layout="),
    ],
)
def test_an_uncertain_signal_is_not_guessed(read_text, content, message):
    with pytest.raises(InputError, match=message):
        read_text(content)


def test_any_columns_can_be_named_as_the_signal(read_text):
    data = read_text(
        "age,before,during,after\n50,97,85,96\n", layout="wide", channels=["before", "during", "after"]
    )
    assert data[0][:, 0].tolist() == [97, 85, 96]


@pytest.mark.parametrize(
    "names", [["rest", "walk", "run", "climb", "recovery"], [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "AA"]]
)
@pytest.mark.parametrize("rate", [None, 2])
def test_a_frame_has_a_row_per_series_whatever_its_columns_are_called(names, rate):
    values = np.random.default_rng(0).normal(size=(6, len(names)))
    frame = pd.DataFrame(values, list("uvwxyz"), names).assign(age=range(6), label=[0, 1] * 3)
    data = TimeSeries(frame, rate=rate)
    assert (data.hashes, data.ids.tolist()) == (TimeSeries(values).hashes, list("uvwxyz"))
    assert list(data.metadata) == ["age", "label"]


def test_a_frame_that_may_be_one_recording_is_not_guessed():
    frame = pd.DataFrame(VALUES[:, :3], columns=["spo2", "pulse", "resp"])
    with pytest.raises(InputError, match="channels="):
        TimeSeries(frame, rate=1)
    assert TimeSeries(frame, rate=1, channels=list(frame))[0].shape == (10, 3)


@pytest.mark.parametrize("width", [10, 14])
@pytest.mark.parametrize("when", ["alarm_time", "Date"])
def test_the_time_of_each_event_does_not_make_a_table_long(width, when):
    frame = pd.DataFrame(VALUES[:, :width]).add_prefix("spo2_").assign(weight=70, height=range(170, 180))
    frame[when] = pd.date_range("2024-03-01 10:00", periods=10, freq="h")
    frame.to_csv("alarms.csv", index=False)
    data = read("alarms.csv")
    assert (data.hashes, list(data.metadata)) == (
        TimeSeries(VALUES[:, :width]).hashes,
        ["weight", "height", when],
    )


def test_named_rows_with_a_time_are_not_taken_for_one_recording():
    frame = pd.DataFrame(VALUES[:, :8], list("abcdefghij")).add_prefix("x").assign(time=range(10))
    with pytest.raises(InputError, match="layout="):
        TimeSeries(frame)


def test_codes_and_comments_do_not_displace_a_short_signal():
    signal, codes = pd.DataFrame(VALUES[:, :6]), pd.DataFrame(VALUES).add_prefix("dx")
    comments = [f"probe was off for {seconds} s" for seconds in range(10)]
    with pytest.raises(InputError, match="channels="):
        read(signal.add_prefix("t").join(codes))
    with pytest.raises(InputError, match="kind="):
        read(signal.add_prefix("spo2_").assign(comment=comments))
    assert list(read(codes.map("I{}".format).assign(report=comments))) == comments


def test_a_header_of_numbers_never_becomes_a_series(read_text):
    assert read_text("id,3,2,1\na,97,96,98\nb,95,94,99\n").ids.tolist() == ["a", "b"]
    glucose = "0,15,30,60,120\n90,140,160,130,100\n"
    with pytest.raises(InputError, match="header=1 or header=False"):
        read_text(glucose)
    assert len(read_text(glucose, header=1)) == 1


def test_an_index_saved_twice_is_no_signal():
    pd.DataFrame(VALUES).to_csv("once.csv")
    pd.read_csv("once.csv").to_csv("twice.csv")
    assert read("twice.csv").hashes == TimeSeries(VALUES).hashes


def test_a_sentinel_is_found_in_single_precision():
    frame = pd.DataFrame([[97, -99.9, 95]], dtype=np.float32)
    assert_array_equal(read(frame, missing=-99.9)[0][:, 0], [97, np.nan, 95])
