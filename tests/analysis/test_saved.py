"""model.json scores as the analysis did, opens in every version, and gives no row away."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from itemix import InputError, load


@pytest.mark.parametrize("options", [[], ["--measurements", "m1,m2,m3"], ["--outcome", "passed"]])
def test_a_saved_model_predicts_identically_and_holds_no_rows(analyze, run, trial, tmp_path, options):
    trial = trial.dropna(subset=["score", "arm"]).assign(passed=lambda t: np.where(t.score > 10, "yes", "no"))
    fitted = analyze(trial, "--id", "person", *options)
    again = run("predict", fitted.out / "model.json", tmp_path / "table.csv")
    assert again.out.read_bytes() == (fitted.out / "individuals.csv").read_bytes()
    assert trial.person.iloc[0] not in (fitted.out / "model.json").read_text("utf-8")


@pytest.mark.parametrize("kind", ["gmlr", "gmlr_uc", "logit"])
def test_version_1_models_still_give_their_predictions(run, project_root, kind):
    directory = project_root / "tests/fixtures/version_1"
    result = run("predict", directory / f"{kind}.json", directory / "new_rows.csv")
    pd.testing.assert_frame_equal(pd.read_csv(result.out), pd.read_csv(directory / f"{kind}.csv"), atol=1e-5)


def test_predict_names_an_unseen_category_and_a_damaged_model(run, project_root, trial, tmp_path):
    model = project_root / "tests/fixtures/version_1/gmlr.json"
    trial.assign(site="West")[["age", "site"]].to_csv(new_rows := tmp_path / "new.csv", index=False)
    assert "'West'" in run("predict", model, new_rows).stderr
    for change, message in (
        ({"format_version": 99}, "version 99"),
        ({"parameters": {}}, "damaged"),
        ({"terms": []}, "damaged"),
    ):
        (broken := tmp_path / "model.json").write_text(json.dumps(json.loads(model.read_bytes()) | change))
        assert message in run("predict", broken, new_rows).stderr


@pytest.mark.parametrize("version", [2, 3])
def test_later_formats_give_their_stored_predictions(project_root, version):
    directory = project_root / f"tests/fixtures/version_{version}"
    scores = load(directory / "model.json").predict(project_root / "tests/fixtures/version_1/new_rows.csv")
    np.testing.assert_allclose(
        scores.iloc[:, 1:], pd.read_csv(directory / "scores.csv").iloc[:, 1:], atol=1e-5
    )


def list_entries(node):
    """Yield each container and key of a JSON document, with two items of each list."""
    keys = node if isinstance(node, dict) else range(min(len(node), 2)) if isinstance(node, list) else ()
    for key in list(keys):
        yield node, key
        yield from list_entries(node[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["version_1/gmlr_uc.json", "version_1/logit.json", "version_2/model.json", "version_3/model.json"]
)
def test_a_damaged_model_is_refused_or_predicts_as_before(project_root, tmp_path, trial, name):
    path = project_root / "tests/fixtures" / name
    expected, rng = load(path).predict(trial.head(3)), np.random.default_rng(0)
    # Only format 3 has a checksum, so only there can one valid value be told from another.
    replacements = (
        [None, "x", -1, 0.123, [], {}, 1e308, [[0]]] if "version_3" in name else [{"x": 0}, [[[["x"]]]]]
    )
    refusal_count = 0
    for _ in range(60):
        document = json.loads(path.read_bytes())
        node, key = (entries := list(list_entries(document)))[rng.integers(len(entries))]
        node[key] = replacements[rng.integers(len(replacements))]
        (damaged := tmp_path / "model.json").write_text(json.dumps(document))
        try:
            pd.testing.assert_frame_equal(load(damaged).predict(trial.head(3)), expected)
        except InputError:
            refusal_count += 1
    assert refusal_count > 50


def test_a_reformatted_model_opens(project_root, tmp_path, trial):
    path = project_root / "tests/fixtures/version_3/model.json"
    text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
    (tmp_path / "model.json").write_text(re.sub(r"(?<=\d)\.0\b(?!\d)", "", text))
    pd.testing.assert_frame_equal(load(tmp_path).predict(trial), load(path).predict(trial))


def test_a_row_without_any_covariate_gets_no_results(analyze, trial):
    scores = load(analyze(trial).out).predict(
        pd.DataFrame({"age": [np.nan] * 2, "site": ["", trial.site[0]]})
    )
    assert scores.effect.isna().tolist() == [True, False]


def test_the_files_to_share_hold_no_rare_level_outlier_or_row(analyze, trial, caplog):
    table = trial.assign(
        site=trial.site.mask(trial.index == 2, "Zanzibar"), age=trial.age.mask(trial.index == 3, 7654.321)
    )
    result = analyze(table, "--id", "person")
    assert "Row 5 of column 'age' holds '7654.321'" in caplog.text
    for name in ("report.html", "summary.json", "model.json"):
        assert not re.search(
            r"zanzibar|7,?654\.3|row 5", (result.out / name).read_text("utf-8"), re.IGNORECASE
        )
    scores = load(result.out).predict(table.iloc[[2]].drop(columns="score"))
    assert np.abs(scores[["y0", "y1"]].to_numpy() - table.score[2]).min() > 0.01


def test_new_rows_are_read_with_the_training_files_separators(analyze, run, trial, tmp_path):
    income = (100 * trial.age.fillna(50)).round().map(lambda value: f"{value:,.0f}".replace(",", "."))
    trial.assign(age=income).to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False)
    model = analyze(tmp_path / "a.csv").out / "model.json"
    (tmp_path / "new.csv").write_text(f"age;site\n6.500;{trial.site[0]}\n6500;{trial.site[0]}\n")
    first, second = pd.read_csv(run("predict", model, tmp_path / "new.csv").out).y0
    assert first == second


def test_a_row_far_outside_the_training_rows_gets_no_results(analyze, trial, caplog):
    scores = load(analyze(trial).out).predict(trial.head(2).assign(age=[50, 5000]))
    assert scores.effect.isna().tolist() == [False, True]
    assert "Row 2 of column 'age'" in caplog.text


def test_a_model_without_covariates_opens(run, trial):
    result = run("analyze", trial, "--outcome", "score", "--treatment", "arm")
    np.testing.assert_allclose(load(result.out).predict(trial).effect, result.summary["ate"]["estimate"])


@pytest.mark.parametrize(("step", "extreme"), [(1, 11), (100, 700), (0, 1234.567)])
def test_one_rows_outcome_is_no_step_of_a_scale(analyze, simulated, step, extreme):
    table = simulated(300, lambda age, arm, noise: np.r_[extreme, step * (np.arange(299) % 3)])
    result = analyze(table)
    if not step:
        assert "too few to learn from" in result.stderr
        return
    assert load(result.out).models[0].residual_model.transforms[0].values.max() == 2 * step


def test_one_persons_many_rows_do_not_name_a_category(analyze, simulated):
    table = simulated(600, lambda age, arm, noise: arm + noise).assign(person=np.arange(600) // 12)
    result = analyze(table.assign(site=table.site.mask(table.person == 7, "Tuvalu")), "--id", "person")
    assert not any("Tuvalu" in path.read_text("utf-8") for path in result.out.iterdir())
