# The targets other than the default one. Each stage of the papers has its target in the file of its rules.


rule complete:
    """The default target, but it fails if Colombia's data is unavailable."""
    input:
        rules.all.input,
        rules.colombia.input,


rule accuracy:
    """CATE error, compared with BART, BCF and the causal forest."""
    input:
        "<results>/accuracy.html",


rule decisions:
    """The heterogeneity test, the treatment policy, and the ATE under censoring and attrition."""
    input:
        "<results>/decisions.html",


rule factors:
    """Selection on the latent factor, and multiple factors."""
    input:
        "<results>/factors.html",


rule network:
    """Table 3.4's method comparison, with the counterfactual network added."""
    input:
        "<results>/network.html",


rule uncertainty:
    """The default target, and the coverage and calibration studies."""
    input:
        rules.all.input,
        "<results>/uncertainty.html",


rule open_questions:
    """The default target, and the thesis's open questions."""
    input:
        rules.all.input,
        "<results>/open_questions.html",


rule hidden_studies:
    """The default target, and the identifiability of a hidden treatment."""
    input:
        rules.all.input,
        "<results>/hidden_studies.html",
