# Figure 1 of Bühlmann 2018, on the yeast deletions of Kemmeren et al. 2014.
# Without internet, give a copy of the file: anchorscreen run Kemmeren.RData --config kemmeren
datasets:
  kemmeren:
    url:
      - https://raw.githubusercontent.com/longjp/causal-bias-code/6e72635ae7ed2bfdd5eb4d123472471907067821/data/Kemmeren.RData
      - http://deleteome.holstegelab.nl/data/downloads/causal_inference/Kemmeren.RData
    sha256: 08e95f395ba00c55e188a9bacb6a4c01c3cfaa144e3bcd171665f04e57e33bdb
wild_types: paper
methods: [anchor, lasso, icp, hidden_icp, ida, correlation, response_prior]
anchor: {anchors: pooled, gamma: 2}  # the paper's two environments
ida: {most_subsamples: 20}  # all 100 would more than double the run
folds: 3
subsamples: 100
truth: sie
published: true
