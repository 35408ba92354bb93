"""All settings, from flags, config files and Python arguments."""
