# Snakemake reads this file by default.
scheduler: greedy
# A killed run resumes automatically. The workflow's lock is released when the process exits,
# whereas Snakemake's would have to be removed manually.
rerun-incomplete: true
nolock: true
# Not `code`, which is a script's modification time: each rule has a hash of its code as an input.
rerun-triggers: [mtime, params, input, software-env]
# One failed job, such as a download, does not block the others.
keep-going: true
# Timed jobs run one at a time.
resources:
  timing_slot: 1
