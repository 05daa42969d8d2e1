# The screens on which the ensemble is judged. None may be used to develop it: after a change that
# their results prompted, draw new seeds. Paths are relative to the folder of public data.
methods: [anchor, lasso, lava, icp, hidden_icp, correlation, response_prior, ensemble]
pairs: all
predict_with: response_prior  # predictions are not judged here, and this needs no further fits
datasets:
  small_301: {simulate: {genes: 500, controls: 40, targets: 300, seed: 301}}
  small_302: {simulate: {genes: 500, controls: 40, targets: 300, seed: 302}}
  few_targets_303: {simulate: {genes: 1500, controls: 150, targets: 120, seed: 303}}
  medium_304: {simulate: {genes: 2000, controls: 100, targets: 600, seed: 304}}
  medium_zscore_305: {simulate: {genes: 1200, controls: 100, targets: 500, seed: 305}, truth: zscore}
  cells_306: {simulate: {size: cells, genes: 600, controls: 3000, targets: 150, replicates: 150, seed: 306}}
  yeast_size_307: {simulate: {size: yeast, seed: 307}, subsamples: 20}
  tapseq: {data: screens/tapseq_k562.h5ad}
  dixit: {data: screens/dixit_bmdc.h5ad}
  dream4_2:
    data: dream4/insilico_size100_2_knockouts.tsv
    row_per_gene: true
    methods: [anchor, lasso, lava, correlation, response_prior, ensemble]
    control_data: dream4/insilico_size100_2_wildtype.tsv
    truth: zscore
  dream4_3:
    data: dream4/insilico_size100_3_knockouts.tsv
    row_per_gene: true
    methods: [anchor, lasso, lava, correlation, response_prior, ensemble]
    control_data: dream4/insilico_size100_3_wildtype.tsv
    truth: zscore
  dream4_2_knockdowns:
    data: dream4/insilico_size100_2_knockdowns.tsv
    row_per_gene: true
    methods: [anchor, lasso, lava, correlation, response_prior, ensemble]
    control_data: dream4/insilico_size100_2_wildtype.tsv
    truth: zscore
  dream4_3_knockdowns:
    data: dream4/insilico_size100_3_knockdowns.tsv
    row_per_gene: true
    methods: [anchor, lasso, lava, correlation, response_prior, ensemble]
    control_data: dream4/insilico_size100_3_wildtype.tsv
    truth: zscore
  yeast_38_genes: {data: yeast/missing_values_38genes.tsv.gz, truth: zscore}
  block_06: {data: yeast/blocks/block_06.tsv, truth: zscore}
  block_07: {data: yeast/blocks/block_07.tsv, truth: zscore}
  block_08: {data: yeast/blocks/block_08.tsv, truth: zscore}
  block_09: {data: yeast/blocks/block_09.tsv, truth: zscore}
  block_10: {data: yeast/blocks/block_10.tsv, truth: zscore}
  block_11: {data: yeast/blocks/block_11.tsv, truth: zscore}
  block_12: {data: yeast/blocks/block_12.tsv, truth: zscore}
  block_13: {data: yeast/blocks/block_13.tsv, truth: zscore}
  block_14: {data: yeast/blocks/block_14.tsv, truth: zscore}
  block_15: {data: yeast/blocks/block_15.tsv, truth: zscore}
  block_16: {data: yeast/blocks/block_16.tsv, truth: zscore}
  block_17: {data: yeast/blocks/block_17.tsv, truth: zscore}
  block_18: {data: yeast/blocks/block_18.tsv, truth: zscore}
  block_19: {data: yeast/blocks/block_19.tsv, truth: zscore}
  block_20: {data: yeast/blocks/block_20.tsv, truth: zscore}
