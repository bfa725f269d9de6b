import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nbwlabel import InputError, TimeSeries, read
from nbwlabel.data.samples import SkippedWarning

nan = np.nan
RAMP = TimeSeries([np.arange(200.0)], rate=2, units="%")


def night(zone=None):
    times = pd.date_range("2024-03-01 23:59:00", periods=120, freq="s", tz=zone)
    return read(pd.DataFrame({"time": times, "spo2": np.arange(120)}))


def test_windows_have_the_longest_events_length_and_are_centred():
    windows = RAMP.windows([10, 50], until=[12, 56])
    assert_array_equal(windows.bridged()[..., 0], [np.arange(16, 28), np.arange(100, 112)])
    assert [windows.event(0), windows.event(1)] == [(4, 8), (0, 12)]
    assert (windows.rate, windows.units, windows.groups) == (2, ["%"], None)


def test_a_window_past_the_edge_keeps_its_length_and_centre():
    first, last = RAMP.windows([0.5, 99.5], 3)
    assert_array_equal(first[:, 0], [nan, nan, 0, 1, 2, 3])
    assert_array_equal(last[:, 0], [196, 197, 198, 199, nan, nan])


@pytest.mark.parametrize(
    "at",
    [
        70,
        "00:00:10",
        "12:00:10 AM",
        "2024-03-02T00:00:10",
        "2 March 2024 00:00:10",
        pd.Timestamp("2024-03-02 00:00:10"),
        pd.Timedelta(seconds=70),
        datetime.time(0, 0, 10),
        np.datetime64("2024-03-02T00:00:10"),
    ],
)
def test_events_are_given_in_any_form_of_time(at):
    assert night().windows([at], 4)[0][:, 0].tolist() == [68, 69, 70, 71]


def test_an_event_may_cross_midnight():
    assert night().windows(["23:59:58"], until=["00:00:02"])[0][:, 0].tolist() == [58, 59, 60, 61]


def test_zones_are_converted_and_never_assumed():
    assert night("America/New_York").windows(["2024-03-02T06:00:10+01:00"], 1)[0].item() == 70
    with pytest.raises(InputError, match="without a zone"):
        night("America/New_York").windows(["2024-03-02 00:00:10"], 1)


def test_seconds_count_as_a_numeric_time_column_does():
    data = read(pd.DataFrame({"time": np.arange(100, 110), "hr": np.arange(10)}))
    assert data.windows([105], 1)[0].item() == 5


def test_windows_of_several_recordings_keep_their_patient_and_the_alarm_tables_index():
    data = TimeSeries([np.arange(9), -np.arange(9)], ids=["a", "b"], rate=1, metadata={"age": [60, 70]})
    alarms = pd.DataFrame({"at": [3, 5], "bed": ["b", "a"], "kind": ["x", "y"]}, index=[11, 12])
    windows = data.windows(alarms["at"], 1, of=alarms["bed"], metadata=alarms[["kind"]])
    assert [window.item() for window in windows] == [-3, 5]
    assert windows.groups.to_dict() == {11: "b", 12: "a"}
    assert windows.metadata.loc[11].to_dict() == {"age": 70, "recording": "b", "at": 3, "kind": "x"}
    with pytest.raises(InputError, match="of="):
        data.windows([3], 1)


def test_an_event_in_a_dropout_is_skipped():
    with pytest.warns(SkippedWarning):
        windows = TimeSeries([[1, nan, nan, nan, 5]], rate=1).windows([2, 4], 1)
    assert (windows.ids.tolist(), windows[0].item()) == ([1], 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": [5]}, "seconds="),
        ({"at": [], "seconds": 2}, "empty"),
        ({"at": [5, 500], "seconds": 2}, "row 1"),
        ({"at": [5, None], "seconds": 2}, "Row 1"),
        ({"at": [5], "until": [4]}, "no earlier"),
        ({"at": ["10:00:00"], "seconds": 2}, "clock times"),
        ({"at": [5], "seconds": 1e12}, "limit"),
    ],
)
def test_events_that_cannot_be_placed_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        RAMP.windows(**options)
