"""Which workflows to try on the data in hand."""
