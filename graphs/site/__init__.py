"""A site as it was crawled: its URLs and hyperlinks, and how they become the pages and links that are ranked."""
