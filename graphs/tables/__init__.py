"""Tables of links: their cells and headings, and the rule for when a table is a list of links."""
