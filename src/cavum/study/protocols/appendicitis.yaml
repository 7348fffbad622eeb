# The analysis of the paper on simple and non-simple acute appendicitis on unenhanced CT.
# Name the radiologist's findings with --ct. `cavum study --show-protocol default` explains each setting.
format_version: 1
name: appendicitis

# 70% of the rarer outcome and as many of the commoner one train: 53 and 53 in the paper.
test_fraction: 0.3
balanced: true

# 14 shape, 18 first-order and 70 texture features of the unfiltered image
feature_pattern: "original_(shape|firstorder|glcm|glrlm|glszm|gldm)_"
icc_form: ICC2
icc_limit: 0.85
icc_filter: true
correlation_limit: 0.99
mrmr_features: null
lasso_folds: 5
lasso_rule: min
lasso_max_features: null
rad_score: probability

# The CT and radiomics models compete by cross-validated AUC; the winner's output joins the clinical columns.
# The paper's stepwise search starts with all covariates, so the univariable results exclude none.
ct_signs: rival
screen_p: 1
stepwise_from: full

cv_folds: 5
bootstraps: 1000
normality: ks
