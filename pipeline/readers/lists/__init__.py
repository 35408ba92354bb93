"""Short lists that stand beside the links: pages, sitemaps and seeds."""
