# The five folds of Meinshausen et al. 2016, on the yeast deletions of Kemmeren et al. 2014.
datasets:
  meinshausen2016:
    url:
      - https://raw.githubusercontent.com/longjp/causal-bias-code/6e72635ae7ed2bfdd5eb4d123472471907067821/data/Kemmeren.RData
      - http://deleteome.holstegelab.nl/data/downloads/causal_inference/Kemmeren.RData
    sha256: 08e95f395ba00c55e188a9bacb6a4c01c3cfaa144e3bcd171665f04e57e33bdb
wild_types: paper
methods: [icp, hidden_icp, lasso, ida, correlation, response_prior]
ida: {most_subsamples: 20}  # all 100 would more than double the run
folds: 5
subsamples: 100
truth: sie
published: true
