"""The command line, halting once at a stage, a step or an iteration until a line arrives on standard input.

It takes a checkpoint after every iteration.
"""

import sys

from crawlrank.pipeline import cli
from crawlrank.pipeline.messages.progress import Progress
from crawlrank.pipeline.stages.iteration import checkpoints


def halting(method, places):
    def watched(progress, reached, *more):
        if (place := str(getattr(reached, "iteration", reached))) in places:
            places.remove(place)
            print("halted", flush=True)
            sys.stdin.readline()
        method(progress, reached, *more)

    return watched


if __name__ == "__main__":
    where = [sys.argv.pop(1)]
    for name in "begin", "step", "iteration":
        setattr(Progress, name, halting(getattr(Progress, name), where))
    checkpoints.CHECKPOINT_SECONDS = checkpoints.CHECKPOINT_SPACING = 0
    cli.main()
