# The analysis of the paper on appendiceal mucinous neoplasms and appendicitis with intraluminal fluid.
# `cavum study --show-protocol default` explains each setting.
format_version: 1
name: mucinous

# 147 and 64 of 211 in the paper
test_fraction: 0.3
balanced: false

# The paper checks the ICCs of the features that were selected, and filters none out beforehand.
icc_form: ICC2
icc_limit: 0.75
icc_filter: false
correlation_limit: null
mrmr_features: 50
lasso_folds: 10
lasso_rule: 1se
lasso_max_features: null
rad_score: linear

# The paper does not name its multivariable procedure; stepwise AIC stands for it.
ct_signs: pooled
screen_p: 0.05
stepwise_from: full

t_test: student
