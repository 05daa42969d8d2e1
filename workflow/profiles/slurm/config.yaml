# anchorscreen run DATA -- --profile profiles/slurm
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
# Each retry doubles a job's memory and time.
retries: 2
# squeue works with or without an accounting database. sacct hangs without one.
slurm-status-command: squeue
# The plugin's checks can be 180 s apart, and squeue forgets a job after MinJobAge. Where that is
# under three times this value, the plugin asks sacct. So lower it only if MinJobAge is 180 or more.
slurm-init-seconds-before-status-checks: 60
# Memory and time come from the rules, so only your site's own settings belong here.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
