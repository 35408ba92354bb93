"""Where on its page a link stands."""

# A link's position is its index here.
POSITIONS = "unknown", "navigation", "header", "footer", "aside", "content"
UNKNOWN_POSITION, NAVIGATION, HEADER, FOOTER, ASIDE, CONTENT = range(len(POSITIONS))
