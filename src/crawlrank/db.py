"""Graph databases: rank a graph where it lives, load a run into one, or add a connector for another."""

from crawlrank.pipeline.databases.api import load, plug_in, rank, write
from crawlrank.pipeline.databases.connector import Connector, LinkBatch, Nodes

__all__ = ["Connector", "LinkBatch", "Nodes", "load", "plug_in", "rank", "write"]
