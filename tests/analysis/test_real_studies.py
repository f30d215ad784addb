import numpy as np
import pandas as pd
import pytest
import yaml

from itemix import analyze
from itemix.io.r_files import read_r_frames


def test_the_periodontal_page_names_baseline_severity(project_root, real):
    options = yaml.safe_load((project_root / "config/studies/periodontal.yaml").read_text())["studies"][
        "periodontal"
    ]
    del options["file"]
    study = analyze(real("medicaldata", "opt"), **options)
    assert (study.summary["n_used"], study.summary["ate"]["estimate"]) == pytest.approx(
        (659, -0.38), abs=0.03
    )
    assert "BL.PD.avg" in str(study)
    assert study.summary["model"]["n_factors"] > 1


def test_colombia_has_one_answer_in_any_order(public_file):
    covariates = [
        "SEX",
        "AGE",
        "DBOGOTA",
        "DJAMUNDI",
        "D1993",
        "D1995",
        "D1997",
        "PHONE",
        "MOM_AGE",
        "MOM_SCH",
        "DAD_AGE",
        "DAD_SCH",
    ]
    (table,) = read_r_frames(public_file("vouchers.rda").read_bytes()).values()
    table = table[["FINISH8", "VOUCH0", *covariates]].dropna()
    first, second = (
        analyze(ordered, outcome="FINISH8", treatment="VOUCH0", covariates=covariates[::step])
        for ordered, step in ((table, 1), (table.sample(frac=1, random_state=0), -1))
    )
    assert first.summary["ate"] == pytest.approx(second.summary["ate"])
    assert not first.summary["heterogeneity"]["found"]


def test_two_of_stars_three_arms_from_its_file(run, real):
    roles = [
        "--outcome",
        "mathk",
        "--treatment",
        "stark",
        "--covariates",
        "schoolidk",
        "--categorical",
        "schoolidk",
    ]
    result = run("analyze", real("AER", "STAR"), *roles, "--treated", "small", "--control", "regular")
    assert result.summary["ate"]["estimate"] == pytest.approx(8.8, abs=0.7)
    blocked = run(
        "analyze",
        real("AER", "STAR"),
        *roles[:4],
        "--strata",
        "schoolidk",
        "--treated",
        "small",
        "--control",
        "regular",
    )
    assert blocked.summary["ate"]["estimate"] == pytest.approx(8.8, abs=0.7)


def test_hillstroms_budget_goes_to_buyers_of_womens_merchandise(public_file):
    table = pd.read_csv(public_file("hillstrom.csv.gz")).query("treatment != 'Mens E-Mail'")
    roles = {"outcome": "visit", "treatment": "treatment", "covariates": ["recency", "womens", "newbie"]}
    study = analyze(table, **roles, treated="Womens E-Mail", higher_is_better=True, budget=0.25)
    assert not study.individuals.treat[table.womens.to_numpy() == 0].any()
    assert study.summary["policy"]["gain"] == pytest.approx(0.007, abs=0.002)


def test_job_training_against_a_survey_leads_with_the_treated(real):
    table = pd.concat(
        [real("causaldata", "nsw_mixtape").query("treat == 1"), real("causaldata", "cps_mixtape")]
    )
    covariates = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]
    summary = analyze(
        table, outcome="re78", treatment="treat", covariates=covariates, higher_is_better=True
    ).summary
    assert summary["target"] == "treated"
    assert summary["ate"]["low"] < 1794 < summary["ate"]["high"]
    assert "harm" not in summary["answer"]


def test_a_short_follow_up_is_no_loss(run, real):
    table = real("survival", "rotterdam")
    roles = [
        "--outcome",
        "dtime",
        "--treatment",
        "hormon",
        "--covariates",
        "age,meno,size,grade,nodes,pgr,er,chemo",
    ]
    result = run("analyze", table, *roles, "--observed", "death", "--horizon", "1825", "--higher-is-better")
    censored = result.individuals[(table.death == 0) & (table.dtime < 1825)].dropna(subset="effect")
    assert result.summary["ate"]["low"] > 0
    assert len(censored) > 20
    assert np.all(censored.prediction_high > 0)
