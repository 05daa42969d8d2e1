# anchorscreen run DATA -- --profile profiles/lsf
executor: lsf
jobs: 50
local-cores: 2
latency-wait: 60
# Each retry doubles a job's memory and time.
retries: 2
# The plugin asks for memory by the core. Where your site counts it by the job, run
# `export SNAKEMAKE_LSF_MEMFMT=perjob` first.
# Memory and time come from the rules, so only your site's own settings belong here.
# default-resources:
#   lsf_project: my_project
#   lsf_queue: my_queue
