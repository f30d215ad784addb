"""The fixed text of the report on the two papers."""

TITLE = "Replication of Wang (2020) and Doudchenko"
INTRODUCTION = (
    "Wang's thesis estimates individual treatment effects by Gaussian mixture regression (GMR), Gaussian"
    " mixture linear regression (GMLR), and GMLR with unobserved covariance structure (GMLR-UC). It fits them"
    " by expectation-maximisation (EM), and compares the last with Bayesian additive regression trees (BART)"
    " and a causal forest. Doudchenko's hidden variable model (HVM) estimates an average treatment effect"
    " (ATE) without observing who was treated. Neither gives code or seeds, so each published number is"
    " compared with the range of many reruns."
)
# Each work's authors and year, then the rest of its citation.
REFERENCES = [
    (
        "Wang, J. (2020).",
        "Estimation of individual treatment effect via Gaussian mixture model. MPhil thesis, Hong Kong"
        " Baptist University.",
    ),
    ("Doudchenko, N.", "Predicting the Treatment Status. Unpublished."),
    (
        "Angrist, J., Bettinger, E., Bloom, E., King, E. and Kremer, M. (2002).",
        "Vouchers for private schooling in Colombia: evidence from a randomized natural experiment. American"
        " Economic Review 92(5). Data: doi:10.7910/DVN/K57TOZ.",
    ),
]
