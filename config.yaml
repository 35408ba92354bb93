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
# threads: 4            # by default, one for each core
