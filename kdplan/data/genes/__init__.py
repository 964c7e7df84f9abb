"""Readers for genomics: expression matrices, gene lists, annotations and OBO ontologies."""
