"""Web archives (WARC, WAT and ARC): each HTTP response becomes a capture of a page, with the links found in it."""
