"""Files that appear whole or not at all, on a disk or on S3, with their checksums and locks."""
