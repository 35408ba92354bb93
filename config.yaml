# Run this with:  crawlrank run --config config.yaml
# Every key is also a flag, and flags beat this file. Paths start from this file's folder.

inputs:                 # files, folders, globs or URLs
  - examples/crawl.csv
out: runs/example

repeats: count          # or collapse: a repeated link counts once
self_links: keep        # or drop

damping: 0.85           # the chance that the surfer follows a link
tol: 1e-9               # the scores' errors are proven to total no more than this
method: accelerated     # or power: textbook power iteration
# seeds: trusted.txt    # jump only to these pages
# warm_start: runs/last-month

# Fail with status 3, and keep the earlier results, if the crawl has changed by more than this.
# max_link_change: 0.2
# max_dangling_change: 0.05
# max_top_turnover: 0.3

# threads: 4            # or workers: 4, or scheduler: tcp://host:8786
