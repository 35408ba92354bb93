"""Where bytes come from: files and folders, compression, zip and tar archives, and workbooks."""
