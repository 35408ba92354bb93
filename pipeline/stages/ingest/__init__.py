"""The ingest stage: parse the files into chunks of links."""
