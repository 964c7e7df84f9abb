"""What all displays share: words, tables, figures and HTML that any notebook shows."""
