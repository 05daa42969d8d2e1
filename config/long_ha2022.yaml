# The settings of Long and Ha 2022, on the yeast deletions of Kemmeren et al. 2014.
# They drew 100 bootstrap samples, where this draws 100 halves, and their ranking may differ.
datasets:
  long_ha2022:
    url:
      - https://raw.githubusercontent.com/longjp/causal-bias-code/6e72635ae7ed2bfdd5eb4d123472471907067821/data/Kemmeren.RData
      - http://deleteome.holstegelab.nl/data/downloads/causal_inference/Kemmeren.RData
    sha256: 08e95f395ba00c55e188a9bacb6a4c01c3cfaa144e3bcd171665f04e57e33bdb
wild_types: all
methods: [icp, hidden_icp, lasso, ida, response_prior]
ida: {most_subsamples: 20}  # all 100 would more than double the run
lasso: {max_predictors: 4}
icp: {selection: lasso, max_predictors: 4}
hidden_icp: {selection: lasso, max_predictors: 4}
subsamples: 100
truth: outside_controls
