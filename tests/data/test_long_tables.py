import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nbwlabel import InputError, TimeSeries, read

nan = np.nan
STAMPS = pd.date_range("2024-03-13 23:59:58", periods=8, freq="500ms")


def recording(times, **options):
    return read(pd.DataFrame({"time": times, "spo2": np.arange(len(times))}), **options)


@pytest.mark.parametrize(
    "times",
    [
        *(
            STAMPS.strftime(spelling)
            for spelling in (
                "%Y-%m-%dT%H:%M:%S.%f",
                "%Y-%m-%d %H:%M:%S,%f",
                "%Y/%m/%d %H:%M:%S.%f",
                "%d.%m.%Y %H:%M:%S.%f",
                "%d/%m/%y %H:%M:%S.%f",
                "%m/%d/%Y %I:%M:%S.%f %p",
                "%d-%b-%Y %H:%M:%S.%f",
                "%a, %d %B %Y %H:%M:%S.%f +0100",
                "%Y-%m-%dT%H:%M:%S.%fZ",
                " %H:%M:%S.%f",
                "%I:%M:%S.%f %p",
            )
        ),
        [str(stamp) for stamp in STAMPS],
        STAMPS.tz_localize("Asia/Tokyo"),
        STAMPS.time,
        STAMPS - STAMPS[0],
        STAMPS.as_unit("ms").astype("int64"),
        np.arange(8) / 2,
        [f"0:{second / 2:04.1f}" for second in range(8)],
    ],
    ids=lambda times: str(times[0]),
)
def test_every_spelling_of_time_gives_the_same_series_in_any_row_order(times):
    frame = pd.DataFrame({"Time": times, "spo2": np.arange(8)}).iloc[[5, 0, 7, 2, 1, 6, 4]]
    frame.to_csv("long.csv", index=False)
    for data in (read("long.csv"), TimeSeries(frame)):
        assert_array_equal(data[0][:, 0], [0, 1, 2, nan, 4, 5, 6, 7])
        assert data.rate == 2


def test_zones_keep_the_repeated_autumn_hour_in_order():
    data = recording(["2024-10-27 02:59:59+02:00", "2024-10-27 02:00:00+01:00", "2024-10-27 02:00:01+01:00"])
    assert data[0][:, 0].tolist() == [0, 1, 2]


def test_clock_times_in_order_run_on_for_days():
    assert recording([f"{hour % 24}:00" for hour in range(20, 80)])[0][:, 0].tolist() == list(range(60))


def test_date_and_clock_columns_time_a_reading_together(read_text):
    data = read_text("Date,Time,HR\n14/03/2024,08:00,2\n13/03/2024,08:00,1\n")
    assert (data[0][:, 0].tolist(), data.rate) == ([1, 2], pytest.approx(1 / 86400))


def test_day_and_month_are_not_guessed():
    times = ["01/02/2024", "02/01/2024"]
    with pytest.raises(InputError, match=r"'01/02/2024'.* ambiguous"):
        recording(times)
    assert recording(times, dayfirst=True)[0][:, 0].tolist() == [1, 0]
    assert recording(times, dayfirst=False)[0][:, 0].tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(10))
def test_a_jittery_clock_loses_and_invents_nothing(seed):
    rng = np.random.default_rng(seed)
    ticks = np.delete(np.arange(2000), rng.choice(np.arange(1, 1999), 100))
    data = recording(ticks + rng.uniform(-0.3, 0.3, len(ticks)))
    assert data.rate == 1
    assert_array_equal(data[0][ticks, 0], np.arange(len(ticks)))


@pytest.mark.parametrize("rate", [60, 128, 250, 256, 360, 500])
def test_times_rounded_to_milliseconds_give_the_true_rate(rate):
    data = recording((np.arange(5000) / rate).round(3))
    assert (data.rate, data.lengths[0]) == (rate, 5000)


@pytest.mark.parametrize("times", [[0, 2, 4, 5, 6, 8, 10, 16], [0, 5, 15, 30, 60], [0, 1, 4, 7, 10]])
def test_uneven_readings_keep_their_values_and_their_distances(times):
    data = recording(times)
    assert_array_equal(np.flatnonzero(~np.isnan(data[0])) / data.rate, times)


def test_a_patient_called_max_is_no_footer_and_two_patients_are_not_merged(read_text):
    data = read_text("name,time,hr\nAda,0,60\nAda,2,61\nMax,1,90\nMax,3,91\n")
    assert (data.ids.tolist(), data[1][:, 0].tolist()) == (["Ada", "Max"], [90, 91])


def test_an_index_of_id_and_time_is_used():
    frame = pd.DataFrame({"bed": [7, 7, 8, 8], "time": [0, 1, 0, 1], "hr": range(4)})
    assert TimeSeries(frame.set_index(["bed", "time"])).ids.tolist() == [7, 8]


@pytest.mark.parametrize("times", [("10:00:00", "10:00:02"), ("0.0", "2.0")])
def test_a_first_column_of_times_is_no_signal_even_with_no_header(read_text, times):
    data = read_text("{},97\n{},95\n".format(*times), layout="long")
    assert (data[0].tolist(), data.rate) == ([[97], [95]], 0.5)


def test_readings_with_remarks_are_not_taken_for_reports(read_text):
    with pytest.raises(InputError, match="kind='series'"):
        read_text("time,spo2,note\n0,97,the probe was moved\n1,96,turned to the left\n")


def test_series_at_different_rates_share_the_faster_grid():
    frame = pd.DataFrame({"id": [1] * 5 + [2] * 3, "time": [0, 2, 4, 6, 8, 0, 1, 2], "hr": range(8)})
    assert read(frame).lengths.tolist() == [9, 3]


def test_only_what_varies_and_has_no_other_job_is_signal():
    frame = pd.DataFrame({"alarm_id": [5, 4, 5, 4], "patient_id": [1, 2, 1, 2], "time_ms": [0, 0, 4, 4]})
    frame = frame.assign(label=[0, 1, 0, 1], weight=[70, 80, 70, 80], row_id=range(4), status=list("abcd"))
    frame.assign(**{"SpO2 (%)": [97, 88, 96, nan], "hr": [60, 90, 61, 91]}).to_csv("long.csv")
    data = read("long.csv")
    assert (data.channels, data.units, data.rate) == (["SpO2", "hr"], ["%", ""], 250)
    assert_array_equal(data[1], [[88, 90], [nan, 91]])
    assert data.metadata.loc[4].to_dict() == {"patient_id": 2, "label": 1, "weight": 80}
    assert data.groups.to_dict() == {5: 1, 4: 2}
    assert "signal: columns SpO2 (%), hr" in repr(data)


def test_an_untidy_oximeter_export_needs_only_its_columns_named(read_text):
    content = "\ufeffTime,SpO2 1,SpO2 2,Flags,,\n 09:25:02,97.4,0, AS,,5\n 09:25:03,97,96, SL,,5\n"
    content += "Collection Halted,,,,,\n"
    data = read_text(content, time="Time", channels=["SpO2 2", "SpO2 1"], missing=0)
    assert_array_equal(data[0], [[nan, 97.4], [96, 97]])
    with pytest.raises(InputError, match="the header names 4 columns"):
        read_text(content)


def test_a_row_of_units_is_used(read_text):
    data = read_text("'Elapsed time','MLII'\n'hh:mm:ss.mmm','mV'\n'0:00.000',-0.1\n'0:00.004',0.2\n")
    assert (data.channels, data.units, data.rate, data[0].size) == (["MLII"], ["mV"], 250, 2)


def test_a_counter_takes_the_given_rate():
    assert recording([0, 1, 2], rate=125).lengths.tolist() == [3]
    assert read(pd.DataFrame({"sample": [0, 1, 2], "ii": [5, 6, 7]})).rate is None


def test_rows_that_repeat_or_complete_each_other_are_merged(read_text):
    assert read_text("time,a,b\n0,1,\n0,,2\n1,3,4\n1,3,4\n")[0].tolist() == [[1, 2], [3, 4]]


def test_coarse_times_give_way_to_row_order(read_text):
    content = "time,ii\n0,1\n0,2\n1,3\n1,4\n"
    with pytest.raises(InputError, match="Rows 2 and 3 have the same time"):
        read_text(content, rate=2)
    assert read_text(content, time=False, rate=2)[0][:, 0].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["10:00:00", "soon", "10:00:02"], "Row 1 of 'time' holds 'soon'"),
        ([0, None, 2], "Row 1 of 'time' is empty"),
        (["2024-03-01 10:00:00", "10:00:01"], "Row 1"),
        (["2024-03-01 10:00:00Z", "2024-03-01 10:00:01"], "with a zone"),
        (["13/01/2024 10:00", "01/14/2024 10:00"], "day first"),
        (["2024-03-01 10:00:00", "2024-03-01 10:00:01", "2042-03-01 10:00:02"], "mistyped"),
        (["00:00", "08:00", "16:00", "12:00"], "ambiguous"),
    ],
)
def test_doubtful_times_are_refused(times, message):
    with pytest.raises(InputError, match=message):
        recording(times)


def test_ids_that_restart_for_each_patient_are_not_merged():
    frame = pd.DataFrame(
        {"patient": [1, 1, 2, 2] * 2, "alarm_id": [1] * 4 + [2] * 4, "time": range(8), "hr": range(8)}
    )
    with pytest.raises(InputError, match="id is ambiguous"):
        read(frame)
    assert read(frame, id=["patient", "alarm_id"]).ids.tolist() == ["1/1", "2/1", "1/2", "2/2"]


def test_a_last_patient_whose_initials_spell_a_summary_loses_no_reading(read_text):
    rows = "".join(f"{patient},{time},{60 + time}\n" for patient in ("AB", "SD") for time in range(9))
    assert read_text("patient,time,hr\n" + rows).lengths.tolist() == [9, 9]


@pytest.mark.parametrize(("name", "values"), [("T", [36.9, 36.5, 36.7]), ("hour", [1, 1, 1])])
def test_the_likeliest_of_several_time_columns_times_the_readings(name, values):
    data = read(pd.DataFrame({name: values, "hr": [60, 61, 62], "time": [0, 2, 4]}))
    assert (data.rate, data[0][:, 0].tolist()) == (0.5, [60, 61, 62])


@pytest.mark.parametrize(
    "name", ["rel_time_s", "offset_ms", "observationoffset", "epoch", "bed_no", "label_code"]
)
def test_numeric_ids_times_and_labels_under_other_names_are_no_signal(name):
    frame = pd.DataFrame(
        {"admissionid": [5, 5, 9, 9], "time": range(4), name: range(4), "fluid": [3, 1, 4, 2]}
    )
    data = read(frame)
    assert (data.ids.tolist(), data.channels) == ([5, 9], ["fluid"])


def test_a_stopwatch_is_not_taken_for_a_clock():
    frame = pd.DataFrame({"time": [f"{n // 60}:{n % 60:02}" for n in range(90)], "spo2": np.arange(90.0)})
    with pytest.raises(InputError, match="minutes and seconds, or hours and minutes"):
        read(frame)
    assert [read(frame, time_unit=unit).rate for unit in ("s", "min")] == pytest.approx([1, 1 / 60])
