"""The inputs of the stored runs that have several blocks. They are regular, so that the runs compress well."""

import numpy as np
import pandas as pd

PAGES = 73_500  # three blocks
SEEDS = {"0": 3, "40000": 1, "73000": 2}


def plain_links():
    """Each page but every seventh links far ahead, most link to the next page too, and every tenth to the first."""
    pages = np.arange(PAGES)
    linking = pages[pages % 7 != 6]
    sources = [linking, linking[linking % 3 != 0], linking[linking % 10 == 9]]
    targets = [(sources[0] + 35_001) % PAGES, (sources[1] + 1) % PAGES, 0 * sources[2]]
    return pd.DataFrame({"source": np.concatenate(sources), "target": np.concatenate(targets)})


def weighted_links():
    links = plain_links()
    return links.assign(weight=1 + (links["source"] + 2 * links["target"]) % 5)


def crawl_links():
    """As Screaming Frog exports them. Links to the first page are nofollow."""
    links = plain_links()
    urls = "http://s/" + links.astype(str)
    columns = {"Source": urls["source"], "Destination": urls["target"], "Follow": links["target"] != 0}
    return pd.DataFrame({"Type": "Hyperlink"} | columns)
