"""What is particular to the web: URLs, hosts, nofollow, redirects and canonicals."""
