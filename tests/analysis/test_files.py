"""One table, however it is saved, gives one result. Bad input gives one message and no output."""

import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata


def write_with_title_and_blank_rows(table, path):
    lines = table.to_csv(index=False).splitlines()
    path.write_text(
        "\r\n".join(
            ["Trial results, final", "", lines[0], ",,,,,,,", *lines[1:50], "  ", *lines[50:], "", ""]
        )
    )


def write_to_second_sheet(table, path):
    with pd.ExcelWriter(path) as workbook:
        pd.DataFrame({"Notes": ["none"]}).to_excel(workbook, sheet_name="About")
        table.to_excel(workbook, sheet_name="Data", startrow=2, startcol=1, index=False)


def write_with_case_and_padding(table, path):
    site = table.site.where(table.index % 2 == 0, " " + table.site.str.upper() + " ")
    table.assign(site=site, arm=table.arm.map({0: "No", 1: "YES "})).rename(columns=str.upper).to_csv(
        path, index=False, na_rep="NA"
    )


WRITERS = {
    "a.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "semicolons.csv": lambda table, path: table.to_csv(
        path, sep=";", decimal=",", index=False, encoding="cp1252"
    ),
    "bom.csv": lambda table, path: table.assign(arm=table.arm == 1).to_csv(
        path, index=False, encoding="utf-8-sig"
    ),
    "unicode.txt": lambda table, path: table.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "titled.csv": write_with_title_and_blank_rows,
    "padded.csv": write_with_case_and_padding,
    "a.xlsx": write_to_second_sheet,
    "a.parquet": lambda table, path: table.astype({"site": "category", "arm": bool}).to_parquet(path),
    "a.dta": lambda table, path: table.astype({"site": "category"}).to_stata(
        path, write_index=False, version=118
    ),
    "a.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "a.zip": lambda table, path: table.to_csv(path, index=False),
    "spaces.txt": lambda table, path: table.to_csv(path, sep=" ", index=False, na_rep="NA"),
    "a.feather": lambda table, path: table.to_feather(path),
    "a.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "a.zsav": lambda table, path: pyreadstat.write_sav(table, str(path), compress=True),
    "a.xpt": lambda table, path: pyreadstat.write_xport(table, str(path)),
    "a.sav": lambda table, path: pyreadstat.write_sav(table, str(path)),
    "a.rds": lambda table, path: rdata.write_rds(
        path, table.astype({"site": "category", "person": "category"})
    ),
    "a.RData": lambda table, path: rdata.write_rda(
        path, {"trial": table.astype({"site": "category", "person": "category"})}
    ),
}


def test_every_format_gives_the_same_result(analyze, trial, tmp_path):
    expected = analyze(trial, "--id", "person")
    for name, write in WRITERS.items():
        write(trial, tmp_path / name)
        result = analyze(tmp_path / name, "--id", "person")
        assert result.code == 0, (name, result.stderr)
        assert result.summary["ate"] == pytest.approx(expected.summary["ate"], abs=1e-9), name
        assert result.summary["rows"] == expected.summary["rows"], name
        assert [row["group"].lower() for row in result.summary["subgroups"]] == [
            row["group"].lower() for row in expected.summary["subgroups"]
        ], name
        pd.testing.assert_frame_equal(result.individuals, expected.individuals, obj=name)


def replace_cell(table, column, row, value):
    return table.assign(**{column: table[column].astype(object).mask(table.index == row, value)})


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda t: t, ["--outcome", "scroe"], "Did you mean 'score'?"),
        (
            lambda t: replace_cell(t, "arm", 7, 2),
            [],
            "Row 9 of column 'arm' holds '2': that makes 3 different values",
        ),
        (lambda t: t.assign(arm=1), [], "one of its two groups is empty"),
        (lambda t: t.assign(score=t.score.where(t.arm == 0)), [], "treated arm has too few rows"),
        (lambda t: t.assign(arm=t.arm.map({0: "A", 1: "B"})), [], "--treated"),
        (lambda t: t, ["--treated", "B"], "--treated is 'B'"),
        (lambda t: t.assign(score=3), [], "constant"),
        (lambda t: replace_cell(t, "age", 7, "old"), [], "Row 9 of column 'age' holds 'old'"),
        (lambda t: replace_cell(t, "score", 7, "see notes"), [], "Row 9 of column 'score'"),
        (lambda t: t, ["--covariates", "person"], "looks like an id"),
        (lambda t: t.assign(score=t.score.mask(t.index < 2, -99)), [], "--missing=-99"),
        (
            lambda t: t.assign(score=t.score.mask(t.index < 2, 888 + 111 * t.index.to_numpy())),
            [],
            "--missing=888,999",
        ),
        (lambda t: t.assign(score=(t.score > 10).mask(t.index < 2, 9).astype(int)), [], "--missing=9"),
        (lambda t: t.assign(score=pd.date_range("2020", periods=len(t))), [], "holds dates"),
        (lambda t: t.assign(age=t.score), [], "function of the covariates"),
        (lambda t: t, ["--cost", "1"], "need --higher-is-better"),
        (
            lambda t: t.assign(**{f"q{j}": t.m1 for j in range(51)}),
            ["--measurements", ",".join(f"q{j}" for j in range(51))],
            "not 51",
        ),
        (lambda t: t, ["--propensity", "0.05"], "of the rows are treated"),
        (lambda t: t, ["--budget", "20"], "such as 0.2"),
        (lambda t: t.head(12), [], "too few rows"),
        (lambda t: t, ["--covariates", "age,score"], "named twice"),
        (lambda t: t, ["--measurements", "m1,m2"], "3 to 50 measurements"),
        (lambda t: t, ["--rho", "2"], "rho"),
        (lambda t: t, ["--propensity", "m1"], "between 0 and 1"),
        (lambda t: t, ["--sample-weight", "m1"], "weight of zero or more"),
        (lambda t: t, ["--cluster", "site"], "at least 5 clusters"),
        (lambda t: t, ["--classes", "[[1, 0, 0]]"], "non-negative table"),
        (
            lambda t: t.assign(**{f"c{j}": t.index % 60 for j in range(9)}),
            [
                option
                for flag in ("--covariates", "--categorical")
                for option in (flag, "c0,c1,c2,c3,c4,c5,c6,c7,c8")
            ],
            "limit is 500",
        ),
    ],
)
def test_bad_input_gets_one_message_and_no_output(analyze, trial, change, arguments, message):
    result = analyze(change(trial), *arguments)
    assert (result.code, result.stderr.count("\n"), result.out.exists()) == (2, 1, False)
    assert message in result.stderr


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.dta", "a.sas7bdat", "a.rds"])
def test_a_damaged_file_is_rejected(analyze, tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 4)
    result = analyze(tmp_path / name)
    assert result.code == 2
    assert name in result.stderr


def test_markup_and_formulas_are_escaped(run, trial):
    script, latex = "<script>alert(1)</script>", r"$\input{x}"
    table = trial.assign(person="=cmd|" + trial.person, site=script + trial.site).rename(
        columns={"score": script, "age": latex, "person": "=id"}
    )
    result = run(
        "analyze",
        table,
        "--outcome",
        script,
        "--treatment",
        "arm",
        "--covariates",
        f"{latex},site",
        "--id",
        "=id",
    )
    assert "<script" not in result.page
    assert "&lt;script&gt;" in result.page
    assert latex in result.page
    assert result.individuals["'=id"].str.startswith("'=cmd").all()


def test_a_labelled_scale_is_an_outcome_and_labels_name_the_arms(analyze, trial, tmp_path):
    table = trial.assign(score=trial.score.rank(pct=True).mul(5).apply(np.ceil))
    labels = {"score": dict(enumerate("abcde", 1)), "arm": {0: "Placebo", 1: "Drug"}}
    table.to_stata(tmp_path / "a.dta", version=118, value_labels=labels)
    assert analyze(tmp_path / "a.dta", "--treated", "drug").summary["ate"] == analyze(table).summary["ate"]


def test_standard_input_and_the_options_that_settle_a_file(analyze, trial, tmp_path, monkeypatch):
    expected = analyze(trial).summary["ate"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(trial.to_csv(index=False).encode())))
    assert analyze("-").summary["ate"] == expected
    assert (
        analyze(trial.fillna({"score": -99, "age": -98}), "--missing", "-99,age=-98").summary["ate"]
        == expected
    )
    trial.assign(site="東" + trial.site.str[0]).to_csv(
        tmp_path / "a.csv", sep=";", decimal=",", encoding="shift_jis"
    )
    assert analyze(tmp_path / "a.csv", "--encoding", "shift_jis", "--decimal", ",").summary[
        "ate"
    ] == pytest.approx(expected)
    trial.to_csv(tmp_path / "a.csv", sep=":")
    assert "--separator" in analyze(tmp_path / "a.csv").stderr
    assert analyze(tmp_path / "a.csv", "--separator", ":").summary["ate"] == expected
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        trial.head(50).to_excel(workbook, sheet_name="Pilot")
        trial.to_excel(workbook, sheet_name="Main")
    assert "--sheet" in analyze(tmp_path / "a.xlsx").stderr
    assert analyze(tmp_path / "a.xlsx", "--sheet", "Main").summary["ate"] == expected


def test_predict_and_hidden_read_every_format_identically(analyze, run, trial, tmp_path):
    model = analyze(trial).out / "model.json"
    roles = ["--outcome", "arm", "--covariates", "age,site", "--treated-share", "0.5"]
    results = []
    for name in ("a.tsv", "semicolons.csv", "titled.csv", "padded.csv", "a.xlsx"):
        WRITERS[name](trial, tmp_path / name)
        interval = run("hidden", tmp_path / name, *roles).summary["ate"]
        results.append((run("predict", model, tmp_path / name).out.read_bytes(), round(interval["high"], 6)))
    assert len(set(results)) == 1
