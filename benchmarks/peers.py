"""Whole-process peers: a two-column TSV in, ranks.parquet (node, rank, component) out.

    python peers.py {igraph,networkit,scipy,duckdb} EDGES.tsv OUT.parquet

Each is the short script a capable user would write with that tool, at damping 0.85 and an
L1 error of at most 1e-9. The input must hold no repeated rows.
"""

import sys

import numpy as np

DAMPING, STEP = 0.85, 1e-9 * 0.15 / 0.85


def read_with_polars(path):
    import polars as pl

    links = pl.scan_csv(path, separator="\t", has_header=False, new_columns=["s", "t"], quote_char=None)
    if links.collect_schema()["s"] == pl.String:
        links = links.cast(pl.Categorical).collect(engine="streaming")
        names = pl.concat([links["s"], links["t"]]).unique()
        names = names[names.to_physical().arg_sort()]
        ids, names = names.to_physical().to_numpy(), names.cast(pl.String)
        source, target = (links[c].to_physical().to_numpy() for c in "st")
    else:
        source, target = (c.to_numpy() for c in links.collect())
        seen = np.zeros(max(source.max(), target.max()) + 1, bool)
        seen[source] = seen[target] = True
        names = ids = np.flatnonzero(seen)
    dense = np.zeros(ids[-1] + 1, np.int32)
    dense[ids] = np.arange(len(ids))
    return names, dense[source], dense[target]


def read_with_duckdb(path):
    import duckdb

    db = duckdb.connect()
    db.execute("create table e as from read_csv(?, delim='\t', header=false, names=['s','t'])", [path])
    db.execute(
        "create table v as select n, (row_number() over (order by n) - 1)::int i "
        "from (select s n from e union select t from e)"
    )
    links = db.execute("select a.i s, b.i t from e join v a on a.n = e.s join v b on b.n = e.t").fetchnumpy()
    return db.execute("select n from v order by i").fetchnumpy()["n"], links["s"], links["t"]


def rank_with_scipy(n, source, target):
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    degree = np.bincount(source, minlength=n)
    matrix = csr_array((DAMPING / degree[source], (target, source)), shape=(n, n))
    rank, step = np.full(n, 1 / n), 1.0
    while step > STEP:
        new = matrix @ rank
        new += (1 - new.sum()) / n
        step, rank = np.abs(new - rank).sum(), new
    return rank, connected_components(matrix, connection="strong")[1]


def rank_with_igraph(n, source, target):
    import igraph

    graph = igraph.Graph(n=n, edges=zip(memoryview(source), memoryview(target), strict=False), directed=True)
    return graph.pagerank(damping=DAMPING), graph.connected_components("strong").membership


def rank_with_networkit(n, source, target):
    import networkit as nk

    graph = nk.GraphFromCoo((source.astype(np.uint64), target.astype(np.uint64)), n=n, directed=True)
    ranker = nk.centrality.PageRank(graph, DAMPING, STEP, distributeSinks=nk.centrality.SinkHandling.DistributeSinks)
    ranker.norm = nk.centrality.Norm.L1_NORM
    return ranker.run().scores(), nk.components.StronglyConnectedComponents(graph).run().getPartition().getVector()


PEERS = {
    "igraph": (read_with_polars, rank_with_igraph),
    "networkit": (read_with_polars, rank_with_networkit),
    "scipy": (read_with_polars, rank_with_scipy),
    "duckdb": (read_with_duckdb, rank_with_scipy),
}

if __name__ == "__main__":
    import polars as pl

    peer, path, out = sys.argv[1:]
    read, solve = PEERS[peer]
    names, source, target = read(path)
    rank, component = solve(len(names), source, target)
    pl.DataFrame({"node": names, "rank": rank, "component": component}).sort("rank", descending=True).write_parquet(out)
