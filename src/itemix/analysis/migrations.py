"""Migrations of model.json from earlier formats, as functions of its parsed JSON."""

from typing import Any

Document = dict[str, Any]

FORMAT_2_SHAPES = {
    "line": "linear",
    "square": "quadratic",
    "above": "step_up",
    "below": "step_down",
    "rise": "hinge_up",
    "fall": "hinge_down",
    "bend": "exponential",
    "slope": "exponential_slope",
}
FORMAT_1_PARSE_OPTIONS: Document = {
    "decimal": None,
    "missing": [],
    "observed": None,
    "horizon": None,
    "other_arms": False,
}


def migrate_header(document: Document, parse_options: Document) -> Document:
    """Return format 3's `layout` and `benefit`, from the keys that formats 1 and 2 share."""
    unchanged = ("id", "outcome", "outcome_coding", "treatment", "treatment_coding", "measurements")
    layout = {key: document[key] for key in unchanged} | {
        "has_other_arms": parse_options["other_arms"],
        "event_indicator": parse_options["observed"],
        "horizon": parse_options["horizon"],
        "decimal": parse_options["decimal"],
        "missing_codes": parse_options["missing"],
    }
    benefit = document["question"] | {
        "is_point_without_outcome": document["point_without_outcome"],
        "is_point_with_outcome": document["point_given_outcome"],
    }
    return {"layout": layout, "benefit": benefit}


def migrate_format_2(document: Document) -> Document:
    """Return the format 3 document that gives the same predictions."""
    header = migrate_header(document, document["habits"])
    first_model = document["predictors"][0]
    # Format 2 took an unspecified rho as 0 where the factors fitted well.
    if (
        header["benefit"]["rho"] is None
        and first_model["measured"]
        and first_model["measured"]["carries_correlation"]
    ):
        header["benefit"]["rho"] = 0.0
    return header | {
        "encoding": {"terms": [_migrate_term(term) for term in document["encoding"]["terms"]]},
        "models": [_migrate_model(model) for model in document["predictors"]],
        "column_extents": document["reach"],
        "policy": _migrate_policy(document["rule"], document["budget"], first_model["standard"]["columns"]),
    }


def _migrate_term(term: Document) -> Document:
    if "levels" in term:
        return _rename_keys(term, name="name", levels="levels", shares="shares", has_rare_levels="has_rare")
    return _rename_keys(term, name="name", mean="mean", has_missing_indicator="flagged")


def _migrate_policy(policy: Document | None, budget: float, feature_index: list[int]) -> Document | None:
    """Format 2 counted columns in z, and spent the budget at random only under a uniform policy."""
    if policy is None:
        return None
    leaves = [
        {
            "conditions": [
                {
                    "column": feature_index[part["column"]],
                    "threshold": part["threshold"],
                    "is_greater": part["above"],
                }
                for part in group
            ],
            "probability": 1.0 if any(policy["groups"]) else budget,
        }
        for group in policy["groups"]
    ]
    return {"leaves": leaves}


def _migrate_model(model: Document) -> Document:
    variance, residuals = model["doubt"], model["noise"]
    measurement_model = model["measured"] and _rename_keys(
        model["measured"],
        covariate_index="covariates",
        measurement_index="measurements",
        coef="coef",
        loadings="loadings",
        noise_variances="noise",
    )
    cate_model = _rename_keys(
        variance,
        covariance_factor="root",
        shared_variance="shared",
        selection_variance="missed",
        degrees_of_freedom="freedom",
    )
    residual_model = _rename_keys(
        residuals, transforms="warps", lower_limit="floor", upper_limit="ceiling", is_integer="whole"
    )
    scale = residuals["spread"]
    residual_model["scale"] = {
        "expansion": scale["surface"] and _migrate_expansion(scale["surface"]),
        "limits": scale["limits"],
    }
    residual_model["classes"] = [
        _rename_keys(arm, weights="weights", offsets="offsets", stds="sds", factor_effects="factor_effects")
        for arm in residuals["classes"]
    ]
    return {
        "features": {
            "standardizer": model["standard"],
            "measurement_count": model["n_measurements"],
            "measurement_model": measurement_model,
        },
        "outcome_scaling": model["outcome"],
        "cate_model": cate_model | {"expansion": _migrate_expansion(model["means"]), "max_effect": None},
        "residual_model": residual_model,
        "exclusions": [] if model["reach"] is None else [_migrate_support(model["reach"], model["standard"])],
        "arm_sizes": variance["arm_units"],
    }


def _migrate_support(support: Document, standardizer: Document) -> Document:
    propensity = support["chance"]
    calibration = _rename_keys(
        propensity["calibration"],
        centre="centre",
        slope="stretch",
        lower_margin="floor",
        upper_margin="headroom",
    )
    model = {"log_odds": _migrate_expansion(propensity["log_odds"]), "calibration": calibration}
    region = {"standardizer": standardizer, "model": model, "limits": support["limits"]}
    return {"cause": "treatment", "arm": None, "region": region}


def _migrate_expansion(expansion: Document) -> Document:
    products = [
        [(column, FORMAT_2_SHAPES[shape], parameter) for column, shape, parameter in product]
        for product in expansion["products"]
    ]
    return {"index_weights": expansion["indices"], "products": products, "coef": expansion["coef"]}


def _rename_keys(document: Document, **old_keys: str) -> Document:
    """Return the values of `old_keys` under their new names."""
    return {new_key: document[old_key] for new_key, old_key in old_keys.items()}
