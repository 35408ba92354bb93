"""What a table's rows stand for, in a file or in a DataFrame: links, or a crawler's export."""
