"""Files as people save them give the numbers of a clean file, or a message."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.storage.importing import Importer, ImportOptions

VALUES = np.round(np.random.default_rng(0).normal(1.0, 1.5, 40), 5).tolist()
COUNTS = np.random.default_rng(1).integers(300, 3000, 40).tolist()


def lines(template, header="", comma=False, values=VALUES):
    def shown(number):
        return str(number).replace(".", ",") if comma else number

    rows = (
        template.format(i=i, t=shown(round(i * 0.05, 2)), v=shown(v)) for i, v in enumerate(values)
    )
    return header + "\n".join(rows) + "\n"


def saved_by_numpy():
    text = io.StringIO()
    np.savetxt(text, np.column_stack([np.arange(40), VALUES]), header="index value")
    return text.getvalue()


def labview_segments(separator):
    head = "\t\nChannels\t1\t\nSamples\t1\t\nX0\t0.0E+0\t\n***End_of_Header***\t\t\n"
    segments = lines(head + "X_Value\tVoltage\tComment\n0.000000\t{v}")
    return ("LabVIEW Measurement\t\n***End_of_Header***\t\n" + segments).replace("\t", separator)


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", **options):
        path = tmp_path / "readings.csv"
        path.write_bytes(content.encode(encoding))
        chosen = ImportOptions(**options)
        return Importer().series(path, chosen).with_gaps(chosen.gaps)

    return read


FORMS = {
    "one a line": lines("{v}"),
    "decimal commas": lines("{v}", comma=True),
    "decimal commas under a name": lines("{v}", "Power, W\n", comma=True),
    "quoted decimal commas": lines('{i},"{v}"', "n,value\n", comma=True),
    "semicolons": lines("{i};{t};{v};", "Nr;Zeit (s);Leistung (W);\n", comma=True),
    "whole lines in quotes": lines('"{i};{v}"', comma=True),
    "tabs": lines("{t}\t{v}", comma=True),
    "aligned with spaces": lines("  {t:>8}  {v:>12}", "  Time (s)   Signal (V)\n"),
    "spaces and decimal commas": lines("{i} {v}", comma=True),
    "old Mac line ends": lines("{v}").replace("\n", "\r"),
    "doubled carriage returns": lines("{v}").replace("\n", "\r\r\n"),
    "double spaced": lines("{v}\n"),
    "blank rows in a table": lines("{i},{v}").replace("\n7,", "\n\n,\n7,"),
    "titles": lines("{v}", "Scan 3 of 12\n2024-03-01\nExposure: 0.5\n\nPower\n"),
    "export details": lines("{i},{v}", "Points,40\nGain,2.5\n\nIndex,Value\n"),
    "units row": lines("{i},{v}", "Index,Power\n-,W\n"),
    "rule under the header": lines("{v}", "Power\n-----\n"),
    "footer": lines("{i},{v}") + "Mean,1.02\nEnd of log\n",
    "a row of totals": lines("{i},{t},{v}", "n,time,P\n") + "Total,39,41.2\n",
    "comments": lines("{v}").replace("\n", "\n# paused at 12:00\n", 1),
    "units in cells": lines("{v} mW"),
    "labelled lines": lines("Power: {v} mW"),
    "typographic minus": lines("{v}").replace("-", "−"),
    "readings first": lines("{v},{i},2024-03-01 12:00:{i:02}"),
    "timestamps": lines(
        "01.03.2024 12:00:{i:02},250\t{v}\tW", "PM100USB\nWave 633nm\n", comma=True
    ),
    "file names": lines("pattern_{i}.png,{v}"),
    "pandas with its index": lines("{i},{v}", ",0\n"),
    "numpy.savetxt": saved_by_numpy(),
    "LabVIEW": lines(
        "\t{v}",
        "LabVIEW Measurement\t\nChannels\t1\t\n***End_of_Header***\t\nX_Value\tVoltage\tComment\n",
    ),
    "LabVIEW, a header for each write": labview_segments("\t"),
    "LabVIEW with commas": labview_segments(","),
    "a name that mentions a time": lines("{t},{v}", "Measurement time,counts per second\n"),
    "a name that mentions a setting": lines("{i},{v}", "n,Power at wavelength 532\n"),
    "oscilloscope": lines(
        "{t},{v},", "Model,DSO\nRecord Length,40\nSample Interval,0.05\nTIME,CH1,\n"
    ),
    "one line of commas": ",".join(map(str, VALUES)),
    "one line of tabs": "\t".join(map(str, VALUES)).replace(".", ",") + "\t\r\n",
    "one line of spaces": " ".join(map(str, VALUES)).replace(".", ","),
    "one line, decimal commas and commas": ", ".join(str(v).replace(".", ",") for v in VALUES),
    "one named line": "bucket;" + ";".join(map(str, VALUES)),
    "an index line and a line": ",".join(map(str, range(40))) + "\n" + ",".join(map(str, VALUES)),
    "Python list": str(VALUES),
    "Python list of numpy numbers": str(list(np.array(VALUES))),
    "numpy print": str(np.array(VALUES)),
    "numpy repr": repr(np.array(VALUES)[:, None]),
    "JSON": "[\n" + ",\n".join(f"  {v}" for v in VALUES) + "\n]",
    "MATLAB": "y = [" + "; ".join(map(str, VALUES)) + "];",
    "tuples": lines("({i}, {v})"),
    "numpy numbers": lines("np.float64({v})"),
    "numpy numbers in a table": lines("{i},np.float64({v})"),
    "tensors": lines("tensor({v}, dtype=torch.float64)"),
    "list of arrays": str([np.array([v]) for v in VALUES]),
    "assignments": lines("P={v}"),
    "a column named like an index": lines("{t},{v}", "time,samples\n"),
    "a table in Markdown": lines("| {i} | {v} |", "| n | P |\n|---|---|\n"),
    "serial replies": lines(r"b'{v}\r\n'"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers(read, form):
    assert read(FORMS[form]).values.tolist() == VALUES


@pytest.mark.parametrize(
    "text",
    [
        lines("{v}", values=COUNTS),
        lines("{i},{v}", values=COUNTS),
        lines("{i};{v:,.1f}", values=COUNTS),
        lines("{v:_}", "counts\n", values=COUNTS).replace("_", "\u202f"),
        ",".join(map(str, COUNTS)),
        str(COUNTS),
    ],
)
def test_whole_counts_are_not_taken_for_decimals(read, text):
    assert read(text).values.tolist() == COUNTS


def grouped(counts, mark="."):
    return [f"{count:,}".replace(",", mark) for count in counts]


BRIGHT = list(range(20_236, 25_236))


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    ("template", "counts"),
    [
        ("{i};{v}", [*COUNTS, 1230]),
        ("{v}", [35, 20_236, 8, 20_230, -61, 0]),
        ("{i}\t{v} cps", [20_236, 35, 36, 37, *BRIGHT]),
        ("{i};{v}", [20_236, 1_020_236, *BRIGHT]),
    ],
)
def test_thousands_are_known_by_the_other_readings(read, template, counts, mark):
    assert read(lines(template, values=grouped(counts, mark))).values.tolist() == counts


def test_thousands_are_known_by_another_column(read):
    counts = [20_236, 35, 19_001, 21_377]
    assert read(lines("{i},25;{v}", values=grouped(counts))).values.tolist() == counts
    rows = [f"{on};{off}" for on, off in zip(grouped(BRIGHT), grouped(COUNTS), strict=False)]
    values = read("\n".join(rows), column="1,2").values
    assert (values[0::2].tolist(), values[1::2].tolist()) == (BRIGHT[:40], COUNTS)


def test_one_small_number_among_thousands_or_decimals_asks(read):
    text = lines("{v}", values=grouped([20_236, 35, *BRIGHT]))
    with pytest.raises(ValueError, match=r"line 1: '20.236' could be a decimal or thousands.* 35"):
        read(text)
    assert read(text, decimal="comma").values[:2].tolist() == [20_236, 35]
    assert read(text, decimal="point").values[:2].tolist() == [20.236, 35]


@pytest.mark.parametrize("template", ["{v}", "{i};{v}", "{i},{v}", "{t}\t{v} mW"])
@pytest.mark.parametrize("second", ["20.230", "0", "0.987", "20.23"])
def test_three_decimals_are_decimals(read, template, second):
    cells = ["20.236", second, *grouped(BRIGHT[::-7])]
    text = lines(template, "Size: 64,64\n", values=cells)
    assert read(text).values.tolist() == list(map(float, cells))


def test_whole_numbers_in_a_smaller_unit_do_not_make_thousands(read):
    values = read("987 µW\n1.002 mW\n1.230 mW\n950 µW\n961 µW\n").values
    assert values == pytest.approx([987e-6, 1.002e-3, 1.23e-3, 950e-6, 961e-6])


def test_columns_in_different_units_are_not_mixed(read):
    with pytest.raises(ValueError, match="mW and µW"):
        read(lines("{v},{v}", "on (mW),off (µW)\n"), column="1,2")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_encodings(read, encoding):
    series = read(lines("{i};{v}", "Nr;Power (µW)\n"), encoding)
    assert (series.values.tolist(), series.unit) == (VALUES, "µW")


def test_windows_punctuation_is_read_as_such(read):
    cells = ["–", *VALUES[1:]]
    text = lines("{i};{v};{t}", "N°;Tension d’entrée;Durée\n", values=cells)
    values = read(text, "cp1252", column="Tension d’entrée").values
    np.testing.assert_array_equal(values, [np.nan, *VALUES[1:]])


def test_numbers_are_read_under_names_in_any_encoding(read):
    assert read(lines("{i},{v}", "番号、順,電圧\n"), "shift_jis").values.tolist() == VALUES


def test_an_oscilloscope_has_its_names_above_its_units(read):
    head = "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-1.0e-02,1.0e-05\n"
    series = read(lines("{i},{t},{v},", head), column="CH2")
    assert (series.values.tolist(), series.unit) == (VALUES, "V")


def test_labview_has_its_names_below_all_its_settings(read):
    head = "Samples\t40\t40\nX_Dimension\tTime\tTime\nX0\t0.0\t0.0\nX_Value\tDiode\tMonitor\n"
    assert read(lines("{t}\t{v}\t1.0", head), column="Diode").values.tolist() == VALUES


def test_a_meters_sd_card_log_has_its_names_above_its_settings(read):
    head = "S120C\t01.02.2020\nvalue unit [W]\ttime unit [ms]\nwavelength\t532nm\nrange\tAUTO\n"
    series = read(lines("{v}\t{i}00", head))
    assert (series.values.tolist(), series.unit) == (VALUES, "W")


@pytest.mark.parametrize("name", ["updated_value", "counts per second", "Triggered power (W)"])
def test_a_name_that_only_resembles_a_time_does_not_yield_to_another_column(read, name):
    text = lines("{i},{v},{v:.1f}", f"n,{name},std\n")
    with pytest.raises(ValueError, match="several columns"):
        read(text)
    assert read(text, column=name).values.tolist() == VALUES


def test_a_spanish_spreadsheet_error_is_no_comment(read):
    np.testing.assert_array_equal(read("1.5\n#¡VALOR!\n0.5\n2.5\n").values, [1.5, np.nan, 0.5, 2.5])


@pytest.mark.parametrize("mark", ["", "∞", "-inf", "NaN", "n/a", "None", "#DIV/0!", "9.9E+37"])
@pytest.mark.parametrize("place", [0, 17, 39])
def test_a_missing_reading_keeps_its_place(read, mark, place):
    cells = [mark if i == place else v for i, v in enumerate(VALUES)]
    expected = np.where(np.arange(40) == place, np.nan, VALUES)
    np.testing.assert_array_equal(read(lines("{i};{v}", "n;P\n", values=cells)).values, expected)


def test_a_column_that_ends_early_is_still_the_readings(read):
    values = read(lines("{i},{v}", values=VALUES[:10] + [""] * 30)).values
    np.testing.assert_array_equal(values, VALUES[:10] + [np.nan] * 30)


def test_an_auto_ranging_meter_is_brought_to_one_unit(read):
    for text in ("980 µW\n1.02 mW\n0.5 W\n", "980\tuW\n1.02\tmW\n0.5\tW\n"):
        series = read(text)
        assert series.values == pytest.approx([980e-6, 1.02e-3, 0.5])
        assert series.unit == "W"


def test_two_columns_of_pairs_and_wrapped_lines_are_read_row_by_row(read):
    table = "".join(f"{i},{VALUES[2 * i]},{VALUES[2 * i + 1]}\n" for i in range(20))
    assert read("n,on,off\n" + table, column="on,off").values.tolist() == VALUES
    assert read(table, column="all").values.tolist() == VALUES
    wrapped = " ".join(map(str, VALUES[:30])) + "\n" + " ".join(map(str, VALUES[30:]))
    assert read(wrapped, column="all").values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "message", "remedy", "expected"),
    [
        ("1,635\n2,418\n1,207\n", "decimal", {"decimal": "comma"}, [1.635, 2.418, 1.207]),
        ("a\t987\nb\t1,234\nc\t2,100\n", "line 2", {"decimal": "point"}, [987, 1234, 2100]),
        ("1.5\n2.5\n\n0.5\n", "`gaps=", {"gaps": "missing"}, [1.5, 2.5, np.nan, 0.5]),
        ("1.5\n2.5\n\n0.5\n", "`gaps=", {"gaps": "ignore"}, [1.5, 2.5, 0.5]),
        ("1.5\n2.5\n#####\n0.5\n", "`gaps=", {"gaps": "missing"}, [1.5, 2.5, np.nan, 0.5]),
        ("0,1;2.418\n0,2;1.635\n", "thousands", {"decimal": "comma"}, [2418, 1635]),
        ("0\n2.5\n1.5\n", "pandas", {"header_rows": 1}, [2.5, 1.5]),
        ("A,B\n1.5,3.5\n0.5,2.5\n2.5,4.5\n", r"1 \(A\), 2 \(B\)", {"column": "b"}, [3.5, 2.5, 4.5]),
    ],
)
def test_an_ambiguous_file_asks_and_the_option_settles_it(read, text, message, remedy, expected):
    with pytest.raises(ValueError, match=message):
        read(text)
    np.testing.assert_array_equal(read(text, **remedy).values, expected)


def test_a_jump_in_the_sample_numbers_is_a_gap(read):
    text = lines("{i},{v}").replace(f"\n7,{VALUES[7]}", "")
    with pytest.raises(ValueError, match="after reading 7"):
        read(text)
    assert np.isnan(read(text, gaps="missing").values).nonzero()[0].tolist() == [7]


def test_many_jumps_in_a_later_column_of_sample_numbers_are_gaps(read):
    rows = lines("{t},{i},{v}").splitlines(keepends=True)
    text = "time,index,power\n" + "".join(row for i, row in enumerate(rows) if i % 7 != 3)
    expected = np.where(np.arange(40) % 7 == 3, np.nan, VALUES)
    np.testing.assert_array_equal(read(text, gaps="missing").values, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Index,Power\n", "no numbers"),
        ("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0", "not a text file"),
        (lines("{v}").replace("\n", "\nERROR\n", 1), "line 2: 'ERROR'"),
        ("about " + lines("{v}"), "line 1"),
        (lines("{i},{v}", "n,P\n").replace("\n0,", "\n0,about "), "line 2"),
        (lines("{i},{v}").replace("\n9,", "\npaused\n9,"), "line 10"),
        (lines("{i},{v}").replace("\n9,", ",9,"), "line 9"),
        ("1.5\n2.25\n3,75\n1.5\n", "line 3"),
        ("1.5\n2.25\n3,750\n1.5\n", "line 3: '3,750' does not use a decimal point"),
        (lines("1.{v}e-06", values=COUNTS)[:-6], "line 40.*lost its exponent"),
        (lines("{v}VDC,{i}RDNG#"), "only text such as"),
        (lines("{i},{v}", "n,P\n").replace("\n8,", "\n7,1.5\n8,"), "number 7 twice"),
        ("1,635,0,031,0,689," * 20, "decimal"),
        (str(np.arange(2000.0)), "numpy.savetxt"),
        ("40\n" + lines("{v}"), "a count"),
        (lines("{i},{v}").replace("\n9,", "\nn,P\n9,"), "line 10"),
        (lines("{i},{v}", "n,P\n", comma=True), "`column`|decimal"),
        ("1.5 mW\n2.5 V\n", "another unit"),
        (lines("{t};{v}", comma=True) + ";1,02\n", "line 41: '1,02' has no sample number"),
        (lines("{v}u", comma=True), "no numbers"),
        (lines("{i},{v},0.{i}7", values=VALUES[:12] + ["ERR"] * 28), "several columns"),
        (lines("{t},"), "no column that clearly"),
        (lines("{i};{v}") + ";\n;1.02\n", "line 42: '1.02' has no sample number"),
        ("y =\n\n   1.0e-03 *\n\n" + lines("  {v}"), "factor 1.0e-03"),
        (lines("{i},", "Index,Power\n"), "holds no numbers"),
    ],
)
def test_a_spoilt_file_is_refused_by_its_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@given(
    values=st.lists(st.floats(-1e6, 1e6, allow_subnormal=False), min_size=3, max_size=30),
    delimiter=st.sampled_from(";\t"),
    comma=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_any_numbers_survive_any_dialect(tmp_path_factory, values, delimiter, comma, ending):
    path = tmp_path_factory.mktemp("dialect") / "log.txt"
    cells = [f"{value:.17e}" for value in values]
    text = lines(f"{{i}}{delimiter}{{v}}", f"Index{delimiter}Power\n", comma, cells)
    path.write_text(text, newline=ending)
    assert Importer().series(path, ImportOptions()).values.tolist() == values
