"""Tables of links, from files and from DataFrames alike: which columns are the link, and what each row means."""
