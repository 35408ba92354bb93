import threading

import pytest

from crawlrank.graphs.arrays.threads import Threads


@pytest.mark.parametrize("count", [0, 1, 2, 1000])
def test_each_item_is_worked_on_once_and_results_keep_their_order(count):
    seen = []
    assert Threads(3)(lambda item: seen.append(item) or -item, range(count)) == [-item for item in range(count)]
    assert sorted(seen) == list(range(count))


def test_a_thread_that_is_held_up_has_its_share_taken():
    done = threading.Semaphore(0)

    def work(item):
        return all(done.acquire(timeout=30) for _ in range(9)) if item == 0 else done.release()

    assert Threads(2)(work, range(10))[0]


@pytest.mark.parametrize("bad", [0, 1])
def test_a_failure_reaches_the_caller(bad):
    with pytest.raises(ZeroDivisionError):
        Threads(2)(lambda item: 1 / (item - bad), range(10))
