"""Questions about where rank flows: along links, and between sections."""
