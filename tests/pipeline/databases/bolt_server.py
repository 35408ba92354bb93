"""Run ArcadeDB's Bolt server on loopback until standard input closes."""

import os
import sys

from arcadedb_embedded import create_server

if __name__ == "__main__":
    folder, password, bolt_port, http_port = sys.argv[1:]
    config = {"host": "127.0.0.1", "mode": "production", "bolt_port": int(bolt_port), "http_port": int(http_port)}
    server = create_server(folder, password, config | {"server_plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin"})
    server.start()
    server.create_database("crawl")
    print("\nready", flush=True)
    sys.stdin.read()
    os._exit(0)
