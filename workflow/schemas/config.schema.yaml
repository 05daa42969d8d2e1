$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  AnchorOptions:
    additionalProperties: false
    properties:
      max_predictors:
        description: Follow the path to the last point before more predictors than this are active.
        default:
        - 8
        anyOf:
        - minimum: 1
          type: integer
        - items:
            minimum: 1
            type: integer
          minItems: 1
          title: Max Predictors
          type: array
      alpha:
        description: A fixed ℓ1 penalty, on scikit-learn's scale, in place of `max_predictors`.
        default:
        - null
        anyOf:
        - anyOf:
          - exclusiveMinimum: 0
            type: number
          - type: 'null'
        - items:
            anyOf:
            - exclusiveMinimum: 0
              type: number
            - type: 'null'
          minItems: 1
          title: Alpha
          type: array
      gamma:
        description: 'Weight of the anchors: 0 partials them out, 1 is the lasso, and more protects from
          shifts.'
        default:
        - 2.0
        anyOf:
        - maximum: 1000000.0
          minimum: 0
          type: number
        - items:
            maximum: 1000000.0
            minimum: 0
            type: number
          minItems: 1
          title: Gamma
          type: array
      norm:
        description: Norm of the anchor penalty.
        default:
        - 2
        anyOf:
        - enum:
          - 2
          - inf
        - items:
            enum:
            - 2
            - inf
          minItems: 1
          title: Norm
          type: array
      anchors:
        description: '`pooled` (controls against all perturbed samples), `perturbation` (one anchor each),
          or

          columns of `obs`. By default `pooled` for norm 2 and `perturbation` for norm inf.'
        default:
        - null
        anyOf:
        - anyOf:
          - type: string
          - anyOf:
            - type: string
            - items:
                type: string
              type: array
          - type: 'null'
        - items:
            anyOf:
            - type: string
            - anyOf:
              - type: string
              - items:
                  type: string
                type: array
            - type: 'null'
          minItems: 1
          title: Anchors
          type: array
    title: AnchorOptions
    type: object
  InvarianceOptions:
    additionalProperties: false
    properties:
      alpha:
        description: Level of the test. A pair counts as selected where its p-value is at most this.
        default:
        - 0.01
        anyOf:
        - exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        - items:
            exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
          minItems: 1
          title: Alpha
          type: array
      selection:
        description: How each response's candidates are chosen.
        default:
        - boosting
        anyOf:
        - enum:
          - boosting
          - lasso
          - all
          type: string
        - items:
            enum:
            - boosting
            - lasso
            - all
            type: string
          minItems: 1
          title: Selection
          type: array
      max_predictors:
        description: Most candidates for a response.
        default:
        - 8
        anyOf:
        - maximum: 12
          minimum: 1
          type: integer
        - items:
            maximum: 12
            minimum: 1
            type: integer
          minItems: 1
          title: Max Predictors
          type: array
      environments:
        description: '`pooled` (controls against all perturbed samples), or a column of `obs`.'
        default:
        - pooled
        anyOf:
        - type: string
        - items:
            type: string
          minItems: 1
          title: Environments
          type: array
    title: InvarianceOptions
    type: object
  LassoOptions:
    additionalProperties: false
    properties:
      max_predictors:
        description: Follow the path to the last point before more predictors than this are active.
        default:
        - 8
        anyOf:
        - minimum: 1
          type: integer
        - items:
            minimum: 1
            type: integer
          minItems: 1
          title: Max Predictors
          type: array
      alpha:
        description: A fixed ℓ1 penalty, on scikit-learn's scale, in place of `max_predictors`.
        default:
        - null
        anyOf:
        - anyOf:
          - exclusiveMinimum: 0
            type: number
          - type: 'null'
        - items:
            anyOf:
            - exclusiveMinimum: 0
              type: number
            - type: 'null'
          minItems: 1
          title: Alpha
          type: array
    title: LassoOptions
    type: object
  LavaOptions:
    additionalProperties: false
    properties:
      max_predictors:
        description: Follow the path to the last point before more predictors than this are active.
        default:
        - 8
        anyOf:
        - minimum: 1
          type: integer
        - items:
            minimum: 1
            type: integer
          minItems: 1
          title: Max Predictors
          type: array
      alpha:
        description: A fixed ℓ1 penalty, on scikit-learn's scale, in place of `max_predictors`.
        default:
        - null
        anyOf:
        - anyOf:
          - exclusiveMinimum: 0
            type: number
          - type: 'null'
        - items:
            anyOf:
            - exclusiveMinimum: 0
              type: number
            - type: 'null'
          minItems: 1
          title: Alpha
          type: array
      ridge:
        description: Penalty on the dense part. `auto` takes it from the median singular value.
        default:
        - auto
        anyOf:
        - anyOf:
          - exclusiveMinimum: 0
            type: number
          - const: auto
            type: string
        - items:
            anyOf:
            - exclusiveMinimum: 0
              type: number
            - const: auto
              type: string
          minItems: 1
          title: Ridge
          type: array
    title: LavaOptions
    type: object
  OutsideMethod:
    additionalProperties: false
    properties:
      function:
        anyOf:
        - pattern: ^.+:\w+$
          type: string
        - type: 'null'
        default: null
        description: '`module:function` or `file.py:function`. It gets the training samples as AnnData,
          and

          returns a table of `cause`, `response`, `score` and, if it likes, `coefficient`.'
        title: Function
      options:
        additionalProperties: true
        description: Keywords for the function.
        title: Options
        type: object
      folder:
        default: .
        description: Where to look for the module or file, if it is not installed.
        format: path
        title: Folder
        type: string
      stability:
        default: true
        description: Call the function on every subsample, as for the built-in methods, or once a fold.
        title: Stability
        type: boolean
      scores:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        description: 'In place of a function: a table of `cause`, `response`, `score` and `fold`.'
        title: Scores
    title: OutsideMethod
    type: object
  Simulation:
    additionalProperties: false
    properties:
      size:
        default: demo
        description: A small bulk screen, one of the Kemmeren data's size, or sparse single-cell counts.
        enum:
        - demo
        - yeast
        - cells
        title: Size
        type: string
      genes:
        anyOf:
        - minimum: 4
          type: integer
        - type: 'null'
        default: null
        description: Number of genes, in place of the size's.
        title: Genes
      controls:
        anyOf:
        - minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: Number of control samples, in place of the size's.
        title: Controls
      targets:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Number of perturbed genes, in place of the size's.
        title: Targets
      replicates:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Samples or cells for each target, in place of the size's.
        title: Replicates
      seed:
        default: 0
        description: Seed of the network and the samples.
        minimum: 0
        title: Seed
        type: integer
    title: Simulation
    type: object
additionalProperties: false
properties:
  data:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: The screen's file or folder.
    title: Data
  perturbation:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Column that says what was perturbed in each sample. By default it is recognised.
    title: Perturbation
  control:
    anyOf:
    - anyOf:
      - type: string
      - items:
          type: string
        type: array
    - type: 'null'
    default: null
    description: Labels of the controls; `*` matches anything. By default the usual ones are recognised.
    title: Control
  samples_in:
    anyOf:
    - enum:
      - rows
      - columns
      type: string
    - type: 'null'
    default: null
    description: Whether a table's samples are its rows or its columns. By default it is recognised.
    title: Samples In
  control_column:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Column in which to look for `control`, if that is not the perturbation column.
    title: Control Column
  exclude:
    description: Labels of samples to drop; `*` matches anything. Missing labels are always dropped.
    anyOf:
    - type: string
    - items:
        type: string
      title: Exclude
      type: array
  separator:
    anyOf:
    - minLength: 1
      type: string
    - type: 'null'
    default: null
    description: 'What joins the targets of a combination. By default `+`, `|`, `,`, `;`, and `_` between

      genes.'
    title: Separator
  target_pattern:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Regular expression whose first group takes the gene out of a label.
    title: Target Pattern
  labels:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: 'A corrected `labels.tsv`: each `label` in it is read as its `read_as` says.'
    title: Labels
  aliases:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: Table with a gene's name first in each row, and then its other names.
    title: Aliases
  gene_column:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Column of the genes' annotations to take their names from.
    title: Gene Column
  duplicates:
    default: error
    description: What to do with genes that share a name.
    enum:
    - error
    - mean
    - sum
    title: Duplicates
    type: string
  normalize:
    default: auto
    description: '`counts` divides by a size factor and takes log(1 + x), which `auto` does to values
      that

      still carry sequencing depth. `log` is the natural logarithm.'
    enum:
    - auto
    - counts
    - log
    - none
    title: Normalize
    type: string
  size_factors:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Column of the samples' size factors or totals, in place of the estimated ones.
    title: Size Factors
  relative:
    default: false
    description: The values are already changes from the controls. A long table of effects always is.
    title: Relative
    type: boolean
  layer:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Layer of an h5ad or zarr file to read in place of X, or `raw`.
    title: Layer
  sample_sheet:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: Table of annotations by sample, of guide calls by cell, or of conditions by `file`.
    title: Sample Sheet
  row_per_gene:
    default: false
    description: The table has no labels, and its row i perturbs gene i.
    title: Row Per Gene
    type: boolean
  control_data:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: A second table, of the same genes, whose samples are all controls.
    title: Control Data
  annotations:
    description: Columns that hold numbers but are not genes.
    anyOf:
    - type: string
    - items:
        type: string
      title: Annotations
      type: array
  worksheet:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Sheet of a workbook. Needed where several hold data.
    title: Worksheet
  sample_worksheet:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: The same for `sample_sheet`, which may be the screen's own workbook.
    title: Sample Worksheet
  decimal:
    anyOf:
    - enum:
      - .
      - ','
      type: string
    - type: 'null'
    default: null
    description: Decimal mark of a text table. Needed only where `1,234` could be either.
    title: Decimal
  encoding:
    default: utf-8-sig
    description: Encoding of text tables. The default is UTF-8, with or without a byte order mark.
    title: Encoding
    type: string
  wild_types:
    default: paper
    description: 'For Kemmeren''s files: the 160 wild types of the paper, chosen by plate flag, or all
      262.'
    enum:
    - paper
    - all
    title: Wild Types
    type: string
  url:
    description: Addresses to download the screen from, tried in turn, unless `data` gives a local file.
    anyOf:
    - pattern: ^https?://
      type: string
    - items:
        pattern: ^https?://
        type: string
      title: Url
      type: array
  sha256:
    anyOf:
    - pattern: ^[0-9a-fA-F]{64}$
      type: string
    - type: 'null'
    default: null
    description: Checksum that the download must have.
    title: Sha256
  simulate:
    anyOf:
    - $ref: '#/$defs/Simulation'
    - type: 'null'
    default: null
    description: Simulate the screen in place of reading one.
  methods:
    anyOf:
    - anyOf:
      - type: string
      - items:
          type: string
        minItems: 1
        type: array
    - type: 'null'
    default: null
    description: 'Methods to compare: built-in names, names under `outside`, or `module:function`. By
      default,

      all that the data allow.'
    title: Methods
  outside:
    additionalProperties:
      $ref: '#/$defs/OutsideMethod'
    description: Methods of your own, by name.
    title: Outside
    type: object
  folds:
    default: 3
    description: Number of parts that the perturbations are split into, each held out once.
    minimum: 2
    title: Folds
    type: integer
  truth:
    anyOf:
    - anyOf:
      - enum:
        - sie
        - outside_controls
        - zscore
        - differential
        type: string
      - items:
          enum:
          - sie
          - outside_controls
          - zscore
          - differential
          type: string
        minItems: 1
        type: array
    - type: 'null'
    default: null
    description: 'Rules for which pairs are true. The first leads the report and trains the ensemble.
      By

      default `sie` with one sample per perturbation, and `differential` with replicates, led by

      `zscore` where they are too few for a rank test.'
    title: Truth
  pairs:
    anyOf:
    - anyOf:
      - enum:
        - all
        - both_perturbed
        - no_neighbours
        type: string
      - items:
          enum:
          - all
          - both_perturbed
          - no_neighbours
          type: string
        minItems: 1
        type: array
    - type: 'null'
    default: null
    description: Sets of pairs to score. By default, all that the data allow.
    title: Pairs
  coordinates:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: GFF, GTF or BED file of the genes, for `no_neighbours`. Yeast ORF names need none.
    title: Coordinates
  neighbour_window:
    default: 1
    description: Genes are neighbours up to this many places apart on a chromosome.
    minimum: 1
    title: Neighbour Window
    type: integer
  predict_with:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: Method behind `predictions.tsv`. By default `ensemble`, or else the first but the prior.
    title: Predict With
  published:
    default: false
    description: Write `published.tsv`, which sets this run beside the figures of Meinshausen et al. 2016.
    title: Published
    type: boolean
  jobs:
    anyOf:
    - minimum: 1
      type: integer
    - type: 'null'
    default: null
    description: Batches that a dataset's fits are split into. By default, about two minutes' work each.
    title: Jobs
  chunks:
    default: 1
    description: Jobs that share the responses of each batch. Each repeats the batch's Gram products.
    minimum: 1
    title: Chunks
    type: integer
  threads:
    default: 1
    description: Threads of a fitting job. More threads share one job's memory.
    minimum: 1
    title: Threads
    type: integer
  memory_gb:
    anyOf:
    - exclusiveMinimum: 0
      type: number
    - type: 'null'
    default: null
    description: Most memory for one job. By default the machine's, and no limit on a cluster.
    title: Memory Gb
  subsamples:
    default: 100
    description: Refits on random halves of the training samples, or 0 for one fit on them all.
    minimum: 0
    title: Subsamples
    type: integer
  seed:
    default: 0
    description: Seed of the folds, the subsamples and the intervals.
    minimum: 0
    title: Seed
    type: integer
  unit:
    default: auto
    description: 'Fit on the samples as they are, or on means of each perturbation''s cells. `auto` pools
      where

      there are 100 or more perturbations, with a median of 20 or more cells.'
    enum:
    - auto
    - cells
    - pseudobulk
    title: Unit
    type: string
  pool_by:
    description: Columns of `obs` that a pseudobulk pool may not mix, so that they can serve as anchors.
    anyOf:
    - type: string
    - items:
        type: string
      title: Pool By
      type: array
  covariates:
    description: Columns of `obs`, such as a batch, whose effect in the controls is taken off all samples.
    anyOf:
    - type: string
    - items:
        type: string
      title: Covariates
      type: array
  max_genes:
    anyOf:
    - minimum: 2
      type: integer
    - type: 'null'
    default: null
    description: Fit only on the targets and the genes that vary most in training, this many in all.
    title: Max Genes
  top_share:
    default: 0.01
    description: 'For `zscore`: the share of pairs that are true.'
    exclusiveMaximum: 1
    exclusiveMinimum: 0
    title: Top Share
    type: number
  fdr:
    default: 0.05
    description: 'For `differential`: the false discovery rate.'
    exclusiveMaximum: 1
    exclusiveMinimum: 0
    title: Fdr
    type: number
  min_effect:
    default: 0.1
    description: 'For `differential`: the least change of the mean, in the controls'' standard deviations.'
    minimum: 0
    title: Min Effect
    type: number
  anchor:
    $ref: '#/$defs/AnchorOptions'
    description: Options of `anchor`. A list of values gives one curve each.
  lasso:
    $ref: '#/$defs/LassoOptions'
    description: Options of `lasso`. A list of values gives one curve each.
  lava:
    $ref: '#/$defs/LavaOptions'
    description: Options of `lava`. A list of values gives one curve each.
  icp:
    $ref: '#/$defs/InvarianceOptions'
    description: Options of `icp`. A list of values gives one curve each.
  hidden_icp:
    $ref: '#/$defs/InvarianceOptions'
    description: Options of `hidden_icp`. A list of values gives one curve each.
  datasets:
    additionalProperties:
      $ref: '#'
    description: Several datasets by name, each with its own `data` and any settings that differ.
    title: Datasets
    type: object
  out:
    default: results
    description: Folder for the results.
    format: path
    title: Out
    type: string
  cores:
    anyOf:
    - minimum: 1
      type: integer
    - type: 'null'
    default: null
    description: Cores for `anchorscreen run`. By default, all that it may use.
    title: Cores
  format_version:
    default: 1
    description: Version of the config format.
    maximum: 1
    minimum: 1
    title: Format Version
    type: integer
title: Config
type: object
