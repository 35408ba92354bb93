"""`python -m crawlrank` is the `crawlrank` command."""

from crawlrank.pipeline.cli import main

if __name__ == "__main__":
    main()
