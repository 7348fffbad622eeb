# The settings of `cavum study`. Copy this file, change it, and pass it with --protocol.
# A setting that another protocol leaves out has the value given here.
format_version: 1
name: default
seed: 0

# The split, unless --split names a column
test_fraction: 0.3        # 0 trains on everyone and leaves nested cross-validation as the only estimate
balanced: false           # Train on equal numbers of both outcomes; everyone else is tested
prevalence: null          # Correct the risks to this; null is the cohort's

# Radiomics, in the order of the steps. The features are z-scored after the ICC filter.
feature_pattern: ""       # A regular expression that the features' names must contain
icc_form: ICC2            # ICC1, ICC2, ICC3, ICC1k, ICC2k or ICC3k
icc_limit: 0.75
icc_filter: true          # false only reports the ICCs
correlation_limit: 0.9    # null skips the step
mrmr_features: null       # How many mRMR keeps; null skips the step
mrmr_relevance: pearson   # pearson or concordance: mRMRe with a numeric or an ordered outcome
lasso_folds: 10
lasso_rule: min           # min or 1se
lasso_measure: deviance   # deviance or auc
lasso_max_features: 50    # The path ends there; null follows it to its end
rad_score: linear         # linear or probability

# Clinical columns and CT signs
ct_signs: pooled          # pooled with the clinical columns, or rival to radiomics for a place in the combined model
screen_p: 0.1             # Univariable p below which a column goes on to the stepwise search; 1 passes all
stepwise_from: full       # full or empty
final_model: combined     # For model.json and the nomogram: combined, radiomics, clinical or ct

# Evaluation
cv_folds: 5
cv_repeats: 10
bootstraps: 1000
normality: shapiro        # shapiro, lilliefors or ks
t_test: welch             # welch or student
