# Run this with:  crawlrank run --config config.yaml
# Every key outside `schedule` is also a flag, and flags beat this file. Paths start from this file's folder.

inputs:                 # files, folders, globs or URLs
  - examples/crawl.csv
out: runs/example

# An edge table is taken literally. A crawl drops self-links and counts a repeated link once, by default.
# repeats: collapse
# self_links: drop
# position_weights: {navigation: 0.5, footer: 0.1}
# join: [internal_all.csv, Pages.csv]   # tables by URL

damping: 0.85           # the chance that the surfer follows a link
tol: 1e-9               # the scores' errors are proven to total no more than this
method: accelerated     # or power: textbook power iteration
# seeds: trusted.txt    # jump only to these pages
# warm_start: runs/last-month

# Fail with status 3, and keep the earlier results, if the crawl has changed by more than this.
# max_link_change: 0.2
# max_dangling_change: 0.05
# max_top_turnover: 0.3
# max_unredirected_rank: 0.01

# threads: 4            # or workers: 4, or scheduler: tcp://host:8786

# For the Airflow DAG and `crawlrank scheduled`; `crawlrank run` does not use it. See docs/airflow.md.
schedule:
  every: month          # or week, day, hour
  out: runs/monthly     # holds 2026-01, 2026-02 and so on, and `latest`
  # inputs: dumps/{period}            # each period's dump, in place of the inputs above
  # marker: dumps/{period}/_SUCCESS   # wait for this file
  quiet: 2s             # wait until the files are this long unchanged. A real dump needs minutes, or a marker
  # database: runs/crawl.lbug         # load the newest period into Ladybug
