"""The audit of a site: where its rank is lost, and which edits would mend that."""
